#include "track/format.h"

#include "catalog/citus.h"
#include "evidence/batch.h"
#include "evidence/survival.h"
#include "store/reader.h"
#include "track/loaders.h"

namespace zipper {
namespace {

bool has_scheduled_versions(const Table& table) {
  if (table.settings.sharded) return false;
  const Time present = table.calendar.latest_writable();
  bool found = false;
  Store store(table, AccessShareLock);
  Snapshot snapshot = RegisterSnapshot(IsolationUsesXactSnapshot() ? GetTransactionSnapshot() : GetLatestSnapshot());
  Snapshot with_own = snapshot_with_own_writes(snapshot);
  scan_versions(store, with_own, [&](const StoredVersion& version) {
    const Period period = version.period;
    found = found || period.start > present ||
            (!period.is_open() && period.end > present + (table.calendar.inclusive() ? 1 : 0));
  });
  UnregisterSnapshot(with_own);
  UnregisterSnapshot(snapshot);
  store.close();
  return found;
}

bool is_unlogged(Oid relation) {
  return std::ranges::any_of(cells(find_all_inheritors(relation, AccessShareLock, nullptr)), [](const ListCell& cell) {
    return get_rel_relkind(cell.oid_value) == RELKIND_RELATION &&
           get_rel_persistence(cell.oid_value) == RELPERSISTENCE_UNLOGGED;
  });
}

void store(const Table& table, bool scheduled) {
  Settings settings = table.settings;
  settings.format = kFormat;
  if (!settings.sharded) {
    drop_void_records(table);
    settings.scheduled = scheduled;
    settings.unlogged = is_unlogged(table.oid);
    if (settings.unlogged) set_crash_marker(table.oid);
    set_mark(table.oid, kWholeMark);
    add_loaders(table);
  }
  write_settings(table.oid, settings);
}

bool is_citus_part(Oid relation) {
  Relation opened = has_citus() ? try_relation_open(relation, AccessShareLock) : nullptr;
  if (opened == nullptr) return false;
  const bool found = is_under_citus(opened);
  relation_close(opened, AccessShareLock);
  return found;
}

// Never waits while it holds one of the locks: the workers of a parallel restore take them in any order.
void lock_with_partitions(Oid relation) {
  const std::span<const ListCell> all = cells(find_all_inheritors(relation, NoLock, nullptr));
  for (;;) {
    const auto busy = std::ranges::find_if_not(
        all, [](const ListCell& cell) { return ConditionalLockRelationOid(cell.oid_value, AccessExclusiveLock); });
    if (busy == all.end()) return;
    std::for_each(all.begin(), busy,
                  [](const ListCell& cell) { UnlockRelationOid(cell.oid_value, AccessExclusiveLock); });
    LockRelationOid(busy->oid_value, AccessExclusiveLock);
    UnlockRelationOid(busy->oid_value, AccessExclusiveLock);
  }
}

// Those whose settings do not fit them are left to zipper_track, and temporary ones to their sessions.
Vector<Oid> tables_to_update() {
  Sql sql;
  const uint64 count = sql.run(
      "SELECT DISTINCT c.oid FROM pg_class c JOIN pg_trigger ON tgrelid = c.oid "
      "WHERE tgfoid = 'zipper_internal.begin_statement'::regproc AND NOT pg_is_other_temp_schema(relnamespace) ORDER "
      "BY 1");
  Vector<Oid> tables;
  for (uint64 row = 0; row < count; ++row) tables.push_back(DatumGetObjectId(sql.value(row, 0).value));
  sql.close();
  tables.truncate(
      std::remove_if(tables.begin(), tables.end(), [](Oid relation) { return sound_table(relation) == nullptr; }) -
      tables.begin());
  return tables;
}

}  // namespace

const Table* sound_table(Oid relation) {
  if (is_citus_part(relation)) return nullptr;
  const auto open = [&] {
    const Table& table = require_table(relation, AccessShareLock);
    if (!table.settings.sharded) Store(table, AccessShareLock).close();
  };
  return OidIsValid(relation) && succeeds(open) ? &require_table(relation, AccessShareLock) : nullptr;
}

void store_in_format(Oid relation, Settings settings) {
  Relation opened = table_open(relation, NoLock);
  const Table table(opened, settings);
  table_close(opened, NoLock);
  store(table, has_scheduled_versions(table));
  refile_evidence(table);
}

void keep_format(const Table& table, bool has_new_rows) {
  Settings settings = table.settings;
  if (settings.sharded || is_citus_part(table.oid)) return;
  add_loaders(table);
  settings.scheduled = settings.scheduled || (has_new_rows && has_scheduled_versions(table));
  settings.unlogged = is_unlogged(table.oid);
  if (settings.scheduled == table.settings.scheduled && settings.unlogged == table.settings.unlogged) return;
  if (settings.unlogged && settings.journal) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("table \"%s\" has a journal, and so cannot be unlogged", table.name),
            errhint("Call zipper_track with journal => false first."));
  }
  drop_void_records(table);
  if (settings.unlogged) set_crash_marker(table.oid);
  write_settings(table.oid, settings);
}

void take_restored(const Table& table) {
  if (table.settings.format < kFormat) {
    const bool scheduled = has_scheduled_versions(table);
    if (!table.settings.sharded) lock_with_partitions(table.oid);
    return store(table, scheduled);
  }
  if (table.settings.sharded) return;
  add_statistics(table);
  // A dump of the definitions alone has left nothing behind.
  if (is_empty(table)) set_mark(table.oid, kWholeMark);
}

void update_all_tables() {
  const Vector<Oid> tables = tables_to_update();
  // The scans come first, while the tables still take writes.
  Vector<bool> scheduled;
  for (const Oid relation : tables)
    scheduled.push_back(has_scheduled_versions(require_table(relation, AccessShareLock)));
  // What is made here belongs to the tables, not to the extension.
  const bool was_creating = std::exchange(creating_extension, false);
  PG_TRY();
  {
    for (const Oid relation : tables) {
      const Table& table = require_table(relation, ShareRowExclusiveLock);
      find_all_inheritors(table.oid, ShareRowExclusiveLock, nullptr);
      refile_evidence(table);
    }
    for (std::size_t index = 0; index < tables.size(); ++index)
      store(require_table(tables[index], NoLock), scheduled[index]);
  }
  PG_FINALLY();
  { creating_extension = was_creating; }
  PG_END_TRY();
}

}  // namespace zipper
