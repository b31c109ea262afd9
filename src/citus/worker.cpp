#include "citus/worker.h"

#include "catalog/citus.h"
#include "citus/cluster.h"
#include "citus/text_rows.h"
#include "citus/together.h"
#include "evidence/batch.h"
#include "records/home.h"

namespace zipper {
namespace {

void set_until_restored(const char* setting, const char* value) {
  set_config_option(setting, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
}

bool is_shard_home(const RecordHome& home) { return home.heap != internal_relation(kStoreName); }

}  // namespace

void answer_coordinator(const char* statement, const char* parameters, const ResultRows& result) {
  const int level = use_portable_output();
  set_until_restored("timezone", "UTC");
  Sql sql;
  const uint64 count = sql.run(statement, read_parameters(parameters));
  Vector<Oid> types;
  for (int column = 1; count > 0 && SPI_tuptable != nullptr && column <= SPI_tuptable->tupdesc->natts; ++column) {
    types.push_back(SPI_gettypeid(SPI_tuptable->tupdesc, column));
  }
  MemoryContext scratch = make_context();
  for (uint64 number = 0; number < count; ++number) {
    in_scratch(scratch, [&] {
      const Row row = make_row(static_cast<int>(types.size()));
      for (int column = 0; column < std::ssize(types); ++column) row.set(column, sql.value(number, column));
      result.add({not_null(write_texts(row, types))});
    });
  }
  sql.close();
  restore_settings(level);
  result.add({kNull});
}

void merge_beside(const Table& table, const MergeOptions& options, Datum settings, const ResultRows& result) {
  const std::span<Datum> values = elements_of(settings);
  const int level = NewGUCNestLevel();
  for (std::size_t index = 0; index < std::min(values.size(), kSettingsOfCasts.size()); ++index) {
    set_until_restored(kSettingsOfCasts.at(index), TextDatumGetCString(values[index]));
  }
  const MergeResult merged = merge(table, options);
  restore_settings(level);

  const Ledger ledger(table, SnapshotSelf, merged.load_id.value_or(PG_INT64_MAX));
  const auto recorded = [&](int column) {
    if (ledger.loads().empty() || !ledger.loads().front()->times) return kNull;
    const Load& load = *ledger.loads().front();
    if (column < 2) return bigint_value(ticks(column == 0 ? load.times->first : load.times->second));
    Vector<Datum> days;
    for (const DateADT day : load.days) days.push_back(DateADTGetDatum(day));
    return not_null(array_parameter(DATEOID, days).value);
  };
  const auto columns = MergeTotals::columns_of(merged);
  result.add({columns[0], columns[1], columns[2], columns[3], columns[4], columns[5], columns[6], columns[7],
              bigint_value(merged.counts.source_rows), recorded(0), recorded(1), recorded(2)});
}

void take_evidence(const Table& table, const char* batches) {
  const RecordHome home = record_home(table.oid);
  Sql sql;
  sql.run(psprintf("INSERT INTO %1$s SELECT e.* FROM jsonb_array_elements($1::jsonb) batch, "
                   "  jsonb_populate_record(NULL::%1$s, batch || jsonb_build_object('relation', $2)) e",
                   qualified_name(home.heap)),
          {text_parameter(batches), oid_parameter(home.filed_under)});
  sql.close();
}

void keep_own_evidence(const Table& table, const char* column, std::pair<int32, int32> range) {
  const std::span<const KeyColumn> key = table.key.columns();
  const auto found = std::ranges::find_if(key, [&](const KeyColumn& each) { return strcmp(each.name, column) == 0; });
  if (found == key.end() || !is_shard_home(record_home(table.oid))) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("\"%s\" is not a shard by that column", table.name));
  }
  sift_evidence(table, kDawn, kNever, [&](KeyMask mask, Time /*at*/, Row row, bool& removes) {
    if (!names_keys(mask) || (mask & (KeyMask{1} << (found - key.begin()))) == 0) return;
    const int32 hash = distribution_hash(table, *found, row);
    removes = hash < range.first || hash > range.second;
  });
  refile_evidence(table);
}

void prepare_shard_write(const Table& table) {
  const RecordHome home = record_home(table.oid);
  if (!is_shard_home(home)) return;
  require_preloading();
  if (has_mark(table.oid, kWholeMark)) return;
  // zipper_distribute has just made it, and cannot reach it before it has a row.
  Relation heap = table_open(home.heap, AccessShareLock);
  const bool is_new = heap->rd_createSubid != InvalidSubTransactionId;
  table_close(heap, NoLock);
  if (!is_new) refuse_without_records(table.oid);
  set_mark(table.oid, kWholeMark);
}

}  // namespace zipper
