#include "upgrade/tables.h"

#include "amend/rejected.h"
#include "catalog/restoring.h"
#include "follow/access.h"
#include "follow/missed.h"
#include "follow/upkeep.h"
#include "journal/switch.h"
#include "pg/select_oids.h"
#include "track/format.h"
#include "track/loaders.h"
#include "track/replication.h"
#include "upgrade/distributed.h"
#include "upgrade/old_triggers.h"
#include "upgrade/records.h"

namespace zipper {
namespace {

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

// Another session's temporary tables are left to it, as it has to connect anew.
Vector<Oid> tracked_tables() {
  return select_oids(R"(
      SELECT DISTINCT c.oid FROM pg_class c JOIN pg_trigger ON tgrelid = c.oid
      WHERE tgfoid = 'zipper_internal.begin_statement'::regproc AND NOT pg_is_other_temp_schema(relnamespace) ORDER BY 1)");
}

// The parent of postgres_fdw shards keeps its settings, as it takes no writes.
void convert_settings(const Table& table, void (*start)(const Table&)) {
  if (table.settings.sharded || is_citus_part(table.oid)) return;
  adopt_rejected(table, true);
  Table& converted = *make<Table>(table);
  converted.settings = converted_settings(table);
  if (converted.settings.journal && !table.settings.journal) start(converted);
  if (table.settings.format > 1) return write_settings(table.oid, converted.settings);
  // Where the rows cannot be read yet, it is safe to assume scheduled ones. The scan comes before the lock.
  const bool scheduled =
      may_await_rows(table.oid) || sound_table(table.oid) == nullptr || has_scheduled_versions(table);
  lock_with_partitions(table.oid);
  store_in_format(converted, scheduled);
}

// Settings that do not fit their table are left to zipper_track.
void update_table(Oid relation) {
  if (const Table* table = settled_table(relation)) convert_settings(*table, start_journal);
  // A restore brings the replica identity that the dump has.
  if (const Table* table = sound_table(relation)) keep_replica_identity(*table);
  const Link link = link_of_history(relation);
  if (!link) return;
  renew_follow_triggers(link);
  as_upkeep([&] {
    watch_replica_writes(link.source);
    follow_security(link);
    if (const Table* history = sound_table(relation)) add_loaders(*history);
  });
}

}  // namespace

// Older releases kept a journal only when they were told to.
Settings converted_settings(const Table& table) {
  Settings settings = table.settings;
  if (std::exchange(settings.format, kFormat) == kFormat) return settings;
  settings.journal_chosen = settings.journal;
  settings.journal = settings.journal || has_journal_by_default(table.oid);
  return settings;
}

void convert_all_tables() {
  const Vector<Oid> tables = tracked_tables();
  // The script's snapshot may be older than the writers that it has waited for.
  PushActiveSnapshot(GetLatestSnapshot());
  for (const Oid relation : tables) {
    convert_stored_records(relation, [&](const char* kind, const char*& rows) {
      rows = psprintf("SELECT * FROM zipper_internal.old_%s WHERE relation = %u::oid", kind, relation);
    });
  }
  PopActiveSnapshot();
  // What is made here belongs to the tables, not to the extension.
  const bool was_creating = std::exchange(creating_extension, false);
  PG_TRY();
  { std::ranges::for_each(tables, update_table); }
  PG_FINALLY();
  { creating_extension = was_creating; }
  PG_END_TRY();
  convert_distributed_tables_at_commit();
}

void convert_restored_table(Oid relation) {
  const Table* table = settled_table(relation);
  if (table == nullptr || table->settings.format == kFormat) return;
  await_restored_records();
  convert_held_records(*table);
  convert_settings(*table, start_provisional_journal);
}

}  // namespace zipper
