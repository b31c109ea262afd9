#include "track/track.h"

#include "amend/rejected.h"
#include "amend/repair.h"
#include "catalog/citus.h"
#include "catalog/rights.h"
#include "journal/switch.h"
#include "pg/attempt.h"
#include "read/views.h"
#include "records/ledger.h"
#include "sequence/switch.h"
#include "store/end_index.h"
#include "track/adopt.h"
#include "track/choose.h"
#include "track/columns.h"
#include "track/constraints.h"
#include "track/equip.h"
#include "track/format.h"
#include "track/loaders.h"
#include "track/replication.h"
#include "write/statement.h"

namespace zipper {
namespace {

const Table& resolve(Oid relation, const Settings& settings) {
  Relation opened = table_open(relation, NoLock);
  const Table* table = make<Table>(opened, settings);
  table_close(opened, NoLock);
  return *table;
}

bool holds_rows(Oid relation) {
  Sql sql(relation_owner(relation), SECURITY_NOFORCE_RLS);
  const bool found = sql.run(psprintf("SELECT FROM %s LIMIT 1", qualified_name(relation))) > 0;
  sql.close();
  return found;
}

void require_local_partitions(Oid relation) {
  for (const ListCell& cell : cells(find_all_inheritors(relation, NoLock, nullptr))) {
    if (get_rel_relkind(cell.oid_value) != RELKIND_FOREIGN_TABLE) continue;
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot track table \"%s\", as its partition \"%s\" is a foreign table", get_rel_name(relation),
                   get_rel_name(cell.oid_value)),
            errhint("To spread a history over several servers, use Citus and zipper_distribute."));
  }
}

void equip(const Table& table, const char* primary_key) {
  add_version_index(table, primary_key);
  add_triggers(table);
  equip_partitions(table);
}

void start_tracking(Oid relation, const Settings& settings, const TrackOptions& options) {
  prepare_columns(relation, settings, options);
  require_key_values(relation, settings);
  // A repair during adoption comes before the journal's start.
  Settings adopting = settings;
  adopting.journal = false;
  const Table& table = resolve(relation, adopting);
  const char* primary_key = make_room_for_versions(table);
  forget_records(relation);
  adopt_rejected(table, false);
  adopt_history(table, options);
  equip(table, primary_key);
  require_publishable(table);
  store_in_format(relation, settings);
}

// Also puts back what someone dropped.
void keep_tracking(Oid relation, const Settings& settings, const TrackOptions& options) {
  require_key_values(relation, settings);
  add_audit_columns(relation, settings);
  const Table& table = resolve(relation, settings);
  Statement::require_none(table, "zipper_track");
  readopt_history(table, options, OidIsValid(find_version_index(table, relation)));
  equip(table, nullptr);
  store_in_format(relation, settings);
}

}  // namespace

void require_trackable(Relation relation) {
  const char* name = RelationGetRelationName(relation);
  require_whole_table(relation);
  if (find_trigger(relation, "follow_row") != nullptr) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("table \"%s\" already has its history in another table", name),
            errhint("Call zipper_unfollow first."));
  }
}

void track(Oid relation, const TrackOptions& options) {
  Relation opened = relation_open(relation, ShareRowExclusiveLock);
  require_trackable(opened);
  require_all_rows(relation);
  find_all_inheritors(relation, ShareRowExclusiveLock, nullptr);
  const std::optional<Settings> stored = read_settings(opened);
  require_own_distribution(opened, stored ? &*stored : nullptr);
  if (stored && stored->sharded) require_table(relation, NoLock);  // refuses it
  require_local_partitions(relation);
  const Settings settings = stored ? revise_settings(opened, *stored, options) : choose_settings(opened, options);
  relation_close(opened, NoLock);
  if (stored) {
    keep_tracking(relation, settings, options);
  } else {
    start_tracking(relation, settings, options);
  }
  CommandCounterIncrement();
  const Table& table = require_table(relation, NoLock);
  switch_sequence(table, stored ? stored->sequence : Names());
  switch_journal(table, stored && stored->journal);
  if (table.has_horizon()) set_views_by_clock(table);
}

void untrack(Oid relation) {
  Relation opened = relation_open(relation, AccessExclusiveLock);
  const bool has_settings = find_trigger(opened, "begin_statement") != nullptr;
  const bool lost_settings =
      !has_settings && !opened->rd_rel->relispartition && find_trigger(opened, "version_row") != nullptr;
  relation_close(opened, NoLock);
  // Settings that no longer fit the table must not keep its owner from getting rid of them.
  const bool is_whole = !lost_settings && (!has_settings || succeeds([&] { require_table(relation, NoLock); }));
  const Table* table = is_whole ? &require_table(relation, NoLock) : nullptr;
  if (table != nullptr) {
    require_not_following(*table);
    Statement::require_none(*table, "zipper_untrack");
    drop_version_index(*table);
    drop_identity_index(*table);
    drop_end_indexes(*table);
  }
  drop_triggers(relation, {"begin_statement", "version_row", "after_row", "end_statement", "guard_partition"});
  drop_loaders(relation);
  unlink_rejected(relation);
  forget_records(relation);
}

void take_partition(const Table& table, Oid partition) {
  make_room_for_versions(table);
  const bool has_rows = OidIsValid(partition) && holds_rows(partition);
  if (has_rows) {
    require_sound(table, psprintf("partition \"%s\"", get_rel_name(partition)),
                  "To mend it, attach it after zipper_untrack, then call zipper_track with repair => true.");
  }
  equip_partitions(table);
  keep_format(require_table(table.oid, NoLock), has_rows);
}

}  // namespace zipper
