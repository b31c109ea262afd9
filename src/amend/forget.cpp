// Prune and erase: removing versions for good.
#include "amend/amend.h"
#include "amend/rejected.h"
#include "catalog/ledger.h"
#include "read/query.h"
#include "store/bulk.h"

namespace zipper {
namespace {

[[noreturn]] void refuse_key(const Table& table) {
  ereport(
      ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
      errmsg("key must be a JSON object with a value for each key column of table \"%s\", and no other", table.name),
      errhint("The key is %s.", join_names(table.settings.key)));
}

Row parse_key(const Table& table, Datum json) {
  const Jsonb* object = DatumGetJsonbP(json);
  if (!JB_ROOT_IS_OBJECT(object) || JB_ROOT_COUNT(object) != table.key.columns().size()) refuse_key(table);
  // Without a length or scale, so that no value is cut or rounded into another key.
  const char* columns = join_sql(table.key.columns(), ", ", [](const KeyColumn& column) {
    return psprintf("%s %s", quote_identifier(column.name),
                    format_type_extended(column.base_type, -1, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY));
  });
  Sql sql;
  sql.run(psprintf("SELECT * FROM jsonb_to_record($1) AS key (%s)", columns), {{JSONBOID, json}});
  const Row key = make_row(table.width());
  int position = 0;
  for (const KeyColumn& column : table.key.columns()) key.set(column.index, sql.value(0, position++));
  if (table.key.null_column(key) != nullptr) refuse_key(table);
  const Row kept = table.clone(key);
  sql.close();
  return kept;
}

}  // namespace

int64 prune(const Table& table, Time before, bool dry_run) {
  table.calendar.require_writable(before);
  Load load{.action = "prune", .times = std::pair{before, before}};
  Bulk bulk(table, dry_run);
  scan_versions(bulk.store, bulk.snapshot, [&](const StoredVersion& version) {
    if (version.period.end > before) return;
    ++load.counts.deleted;
    if (!dry_run) bulk.writer.remove(fetch_version(table, version));
  });
  if (!dry_run) {
    if (before != kDawn) forget_evidence(table, kDawn, before + -1);
    record_times(table, kPruneMark, {&before, 1});
    record_load(table, load);
  }
  bulk.close();
  return load.counts.deleted;
}

int64 erase(const Table& table, Datum key_as_jsonb, bool dry_run) {
  const Row key = parse_key(table, key_as_jsonb);
  Load load{.action = "erase"};
  Bulk bulk(table, dry_run);
  const Vector<StoredVersion> versions = read_versions(bulk.store, key, kDawn, bulk.snapshot);
  load.counts.deleted = std::ssize(versions);
  if (!dry_run) {
    for (const StoredVersion& version : versions) {
      CHECK_FOR_INTERRUPTS();
      bulk.writer.remove(version);
    }
    forget_sightings(table, key);
    erase_rejected(table, key);
    record_load(table, load);
  }
  bulk.close();
  return load.counts.deleted;
}

}  // namespace zipper
