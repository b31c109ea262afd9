#include "track/format.h"

#include "catalog/citus.h"
#include "catalog/restoring.h"
#include "catalog/unlogged.h"
#include "evidence/batch.h"
#include "evidence/crash_marker.h"
#include "journal/switch.h"
#include "pg/attempt.h"
#include "store/reader.h"
#include "track/loaders.h"
#include "upgrade/records.h"

namespace zipper {

bool has_scheduled_versions(const Table& table) {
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

bool is_citus_part(Oid relation) {
  Relation opened = has_citus() ? try_relation_open(relation, AccessShareLock) : nullptr;
  if (opened == nullptr) return false;
  const bool found = is_under_citus(opened);
  relation_close(opened, AccessShareLock);
  return found;
}

const Table* sound_table(Oid relation) {
  if (is_citus_part(relation)) return nullptr;
  const auto open = [&] { Store(require_table(relation, AccessShareLock), AccessShareLock).close(); };
  return OidIsValid(relation) && succeeds(open) ? &require_table(relation, AccessShareLock) : nullptr;
}

void store_in_format(const Table& table, bool scheduled) {
  Settings settings = table.settings;
  settings.format = kFormat;
  drop_void_records(table);
  settings.scheduled = scheduled;
  settings.unlogged = unlogged_part(table.oid) != nullptr;
  if (settings.unlogged) set_crash_marker(table.oid);
  set_mark(table.oid, kWholeMark);
  add_loaders(table);
  write_settings(table.oid, settings);
}

void store_in_format(Oid relation, Settings settings) {
  Relation opened = table_open(relation, NoLock);
  const Table table(opened, settings);
  table_close(opened, NoLock);
  convert_held_records(table);
  store_in_format(table, has_scheduled_versions(table));
  settle_records(table);
}

void keep_format(const Table& changed, bool has_new_rows) {
  if (is_citus_part(changed.oid)) return;
  keep_default_journal(changed);
  const Table& table = require_table(changed.oid, NoLock);
  Settings settings = table.settings;
  add_loaders(table);
  settings.scheduled = settings.scheduled || (has_new_rows && has_scheduled_versions(table));
  settings.unlogged = unlogged_part(table.oid) != nullptr;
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
  add_statistics(table);
  // A dump of the definitions alone has left nothing behind.
  if (may_await_rows(table.oid) || !is_empty(table)) return;
  set_mark(table.oid, kWholeMark);
  if (table.settings.journal) start_provisional_journal(table);
}

}  // namespace zipper
