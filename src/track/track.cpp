#include "track/track.h"

#include "amend/repair.h"
#include "catalog/ledger.h"
#include "catalog/rights.h"
#include "evidence/batch.h"
#include "shard/parent.h"
#include "track/choose.h"
#include "track/columns.h"
#include "track/constraints.h"
#include "track/equip.h"
#include "write/statement.h"

namespace zipper {
namespace {

constexpr int kProblemsShown = 5;

void require_trackable(Relation relation) {
  const char* name = RelationGetRelationName(relation);
  require_whole_table(relation);
  if (find_trigger(relation, "follow_row") != nullptr) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("table \"%s\" already has its history in another table", name),
            errhint("Call zipper_unfollow first."));
  }
}

const Table& resolve(Oid relation, const Settings& settings) {
  Relation opened = table_open(relation, NoLock);
  const Table* table = make<Table>(opened, settings);
  table_close(opened, NoLock);
  return *table;
}

// Returns the latest boundary.
Time require_sound_history(const Table& table) {
  StringInfoData shown;
  initStringInfo(&shown);
  int64 problems = 0;
  Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
  const Time latest = check(table, snapshot, [&](const Problem& problem) {
    if (++problems > kProblemsShown) return;
    appendStringInfo(&shown, "%sKey %s: %s. %s", problems > 1 ? "\n" : "", table.key.describe(problem.row),
                     problem.name, problem.detail);
  });
  UnregisterSnapshot(snapshot);
  if (problems == 0) return latest;
  ereport(
      ERROR, errcode(ERRCODE_EXCLUSION_VIOLATION),
      errmsg_plural("the history in table \"%s\" has " INT64_FORMAT " problem",
                    "the history in table \"%s\" has " INT64_FORMAT " problems", problems, table.name, problems),
      errdetail("%s", shown.data),
      errhint("Pass repair => true to mend it%s.",
              table.calendar.inclusive() ? ", or bounds => '[)' if each version ends on the day that the next starts"
                                         : ""));
}

Time adopt_history(const Table& table, bool may_repair) {
  return may_repair ? repair(table, [](const Problem& /*problem*/) {}) : require_sound_history(table);
}

void equip(const Table& table, const char* primary_key) {
  add_version_index(table, primary_key);
  add_triggers(table);
  equip_partitions(table);
}

void start_tracking(Oid relation, const Settings& settings, const TrackOptions& options) {
  prepare_columns(relation, settings, options);
  require_key_values(relation, settings);
  const Table& table = resolve(relation, settings);
  const char* primary_key = make_room_for_versions(table);
  forget_records(relation);
  const Time latest = adopt_history(table, options.repair);
  if (latest != kDawn) record_times(table, 0, {&latest, 1});
  equip(table, primary_key);
  write_settings(relation, settings);
}

// Also puts back what someone dropped.
void keep_tracking(Oid relation, const Settings& settings, const TrackOptions& options) {
  require_key_values(relation, settings);
  const Table& table = resolve(relation, settings);
  Statement::require_none(table, "zipper_track");
  if (!OidIsValid(find_version_index(table, relation))) adopt_history(table, options.repair);
  equip(table, nullptr);
  write_settings(relation, settings);
}

}  // namespace

void track(Oid relation, const TrackOptions& options) {
  Relation opened = relation_open(relation, ShareRowExclusiveLock);
  require_trackable(opened);
  require_all_rows(relation);
  find_all_inheritors(relation, ShareRowExclusiveLock, nullptr);
  if (has_shards(opened)) {
    relation_close(opened, NoLock);
    return track_shards(relation, options);
  }
  const std::optional<Settings> stored = read_settings(opened);
  const Settings settings = stored ? revise_settings(opened, *stored, options) : choose_settings(opened, options);
  relation_close(opened, NoLock);
  if (stored) {
    keep_tracking(relation, settings, options);
  } else {
    start_tracking(relation, settings, options);
  }
}

void untrack(Oid relation) {
  Relation opened = relation_open(relation, AccessExclusiveLock);
  const bool has_settings = find_trigger(opened, "begin_statement") != nullptr;
  const bool lost_settings =
      !has_settings && !opened->rd_rel->relispartition && find_trigger(opened, "write_row") != nullptr;
  relation_close(opened, NoLock);
  // Settings that no longer fit the table must not keep its owner from getting rid of them.
  const bool is_whole = !lost_settings && (!has_settings || succeeds([&] { require_table(relation, NoLock); }));
  if (is_whole) {
    const Table& table = require_table(relation, NoLock);
    require_not_following(table);
    Statement::require_none(table, "zipper_untrack");
    drop_version_index(table);
  }
  drop_triggers(relation, {"begin_statement", "write_row", "after_row", "end_statement", "guard_partition"});
  forget_records(relation);
}

}  // namespace zipper
