#include "copy/gather.h"

#include "catalog/rights.h"
#include "evidence/batch.h"
#include "records/store.h"

namespace zipper {
namespace {

Table staged_as(const Table& table, Oid stage) {
  require_owner(stage);
  const auto has = [&](const Column& column) {
    const AttrNumber number = get_attnum(stage, column.name);
    return number > 0 && get_atttype(stage, number) == table.attribute(column.index).atttypid;
  };
  const bool has_key = std::ranges::all_of(table.key.columns(), has) && has(table.columns[table.start_column]);
  if (stage == table.oid || get_rel_persistence(stage) != RELPERSISTENCE_TEMP || !has_key) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("\"%s\" is not a temporary table with the key and the start of \"%s\"", get_rel_name(stage),
                   table.name));
  }
  Table source = table;
  source.oid = stage;
  return source;
}

}  // namespace

void gather_sources(const Table& table, std::span<const Oid> stages, Oid parent) {
  Vector<Table> sources;
  for (const Oid stage : stages) sources.push_back(staged_as(table, stage));
  if (sources.empty() || has_records(table.oid)) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("table \"%s\" is not being filled by zipper copy", table.name));
  }
  gather_evidence(table, sources);
  gather_loads(table, sources, OidIsValid(parent) ? make<Table>(staged_as(table, parent)) : nullptr);
  for (const Table& source : sources) {
    const auto copy = [&](const Batch& batch, RecordSet& records) { insert_batch(table.oid, batch, records); };
    for (const RecordKind kind : {RecordKind::kRank, RecordKind::kEvent, RecordKind::kListing})
      BatchScan::in_order(source.oid, kind).for_each(copy);
    scan_marks(source.oid, kListedMark).for_each(copy);
  }
  if (std::ranges::all_of(stages, [](Oid stage) { return has_mark(stage, kWholeMark); }))
    set_mark(table.oid, kWholeMark);
  std::ranges::for_each(stages, forget_records);
  if (OidIsValid(parent)) forget_records(parent);
}

}  // namespace zipper
