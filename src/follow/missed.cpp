#include "follow/missed.h"

#include "catalog/restoring.h"
#include "catalog/stamp.h"
#include "evidence/gaps.h"
#include "follow/follow.h"
#include "follow/mirror.h"
#include "follow/queue.h"
#include "follow/upkeep.h"
#include "read/in_force.h"
#include "track/equip.h"

namespace zipper {
namespace {

constexpr const char* kTriggersOff = "triggers were off";

bool watches_replica(const Trigger& trigger) {
  return is_zipper_trigger(trigger, "missed_row") || is_zipper_trigger(trigger, "missed_truncate");
}

void fire_on_replica_only(Oid relation, const char* function) {
  Relation opened = table_open(relation, AccessShareLock);
  const Trigger* trigger = find_trigger(opened, function);
  const bool fires_otherwise =
      trigger != nullptr && trigger->tgenabled != TRIGGER_FIRES_ON_REPLICA && trigger->tgenabled != TRIGGER_DISABLED;
  const char* name = fires_otherwise ? pstrdup(trigger->tgname) : nullptr;
  table_close(opened, NoLock);
  if (name != nullptr) alter_table(relation, psprintf("ENABLE REPLICA TRIGGER %s", quote_identifier(name)));
}

// ENABLE TRIGGER ALL makes every trigger an ordinary one.
void reset_replica_triggers(Oid relation) {
  for (const ListCell& cell : cells(find_all_inheritors(relation, AccessShareLock, nullptr))) {
    fire_on_replica_only(cell.oid_value, "missed_row");
    fire_on_replica_only(cell.oid_value, "missed_truncate");
  }
}

// With its triggers off, a history can be truncated or deleted from, as test suites do to every table.
bool was_emptied(Oid history) {
  Sql sql(relation_owner(history), SECURITY_NOFORCE_RLS);
  const bool emptied = sql.run(psprintf(R"(
      SELECT FROM pg_class
      WHERE (oid = $1 OR oid IN (SELECT relid FROM pg_partition_tree($1))) AND relkind = 'r'
        AND (relfilenode <> oid OR pg_relation_size(oid) > 0) AND NOT EXISTS (TABLE %s) LIMIT 1)",
                                        qualified_name(history)),
                               {oid_parameter(history)}) > 0;
  sql.close();
  return emptied;
}

}  // namespace

bool has_triggers_off(Oid relation) {
  return std::ranges::any_of(cells(find_all_inheritors(relation, AccessShareLock, nullptr)), [](const ListCell& cell) {
    Relation opened = table_open(cell.oid_value, NoLock);
    // Reading the catalog may rebuild the relation's own list.
    const TriggerDesc* triggers = CopyTriggerDesc(opened->trigdesc);
    table_close(opened, NoLock);
    return std::ranges::any_of(triggers_of(triggers), [](const Trigger& trigger) {
      const bool is_off = trigger.tgenabled == TRIGGER_DISABLED || trigger.tgenabled == TRIGGER_FIRES_ON_REPLICA;
      return is_off && is_zipper_trigger(trigger) && !watches_replica(trigger);
    });
  });
}

void watch_replica_writes(Oid source) {
  as_upkeep([&] {
    add_trigger(source, "zipper_missed", "AFTER INSERT OR UPDATE OR DELETE", "FOR EACH ROW", "missed_row");
    for (const ListCell& cell : cells(find_all_inheritors(source, AccessShareLock, nullptr)))
      add_trigger(cell.oid_value, "zipper_missed_truncate", "AFTER TRUNCATE", "FOR EACH STATEMENT", "missed_truncate");
    reset_replica_triggers(source);
  });
}

// A restore and a subscription may bring the history's rows themselves.
void note_replica_write(Relation heap) {
  const Link link = link_of_source(RelationGetRelid(heap));
  const Trigger* follower = link ? find_trigger(heap, "follow_row") : nullptr;
  if (follower == nullptr || is_enabled(*follower) || may_be_restore(link.source)) return;
  // Whoever closes the gap waits for this transaction.
  LockRelationOid(link.history, RowExclusiveLock);
  if (is_subscribed(link.history)) return;
  open_gap(link.history, GetCurrentTimestamp(), "a session wrote with session_replication_role = replica");
}

void after_trigger_switch(Link link, Oid relation, bool enables) {
  if (enables) as_upkeep([&] { reset_replica_triggers(relation); });
  if (may_be_restore(relation) || is_subscribed(link.history)) return;
  LockRelationOid(link.history, RowExclusiveLock);
  const bool is_of_history = static_cast<bool>(link_of_history(relation));
  const bool is_emptied = enables && (is_of_history || has_triggers_off(link.history)) && was_emptied(link.history);
  if (is_emptied) {
    const TimestampTz now = GetCurrentTimestamp();
    const TimestampTz start = history_start(require_table(link.history, NoLock)).value_or(now);
    record_gap(link.history, {std::min(start, now), DT_NOEND, "the history was emptied while its triggers were off"});
  }
  if (has_triggers_off(link.source)) return open_gap(link.history, GetCurrentTimestamp(), kTriggersOff);
  if (is_emptied || (enables && !is_of_history && has_missed_writes(link.history)))
    catch_up(link, {.has_other_rows = true});
}

void end_gap_at_commit(Link link) {
  if (has_triggers_off(link.source)) return open_gap(link.history, GetCurrentTimestamp(), kTriggersOff);
  if (!close_gap(link.history, provisional_time())) return;
  at_commit(
      link.history, [](Oid history, TimestampTz at, Datum /*unused*/) { move_own_gap_ends(history, at); }, 0);
}

// A tracked table that has rows keeps the past that it was given. So does the history of a table that was dropped.
void note_time_unfollowed(const Table& history) {
  if (history.settings.unfollowed) return;
  Sql sql(relation_owner(history.oid), SECURITY_NOFORCE_RLS);
  sql.run(psprintf("SELECT max(CASE WHEN %1$s THEN %2$s ELSE %3$s END)::timestamptz, bool_or(%1$s) FROM %4$s t",
                   is_current_sql("t"), column_sql("t", history.settings.start_column),
                   column_sql("t", history.settings.end_column), qualified_name(history.oid)));
  const NullableDatum last_change = sql.value(0, 0);
  const bool has_current = !last_change.isnull && DatumGetBool(sql.value(0, 1).value);
  sql.close();
  if (last_change.isnull && !history_start(history)) begin_history(history.oid, DT_NOEND);
  // Release 0.2.0 made it, and did not record when it was unfollowed.
  if (has_current && history.settings.follows_security)
    open_gap(history.oid, DatumGetTimestampTz(last_change.value) + 1, kUnfollowedReason);
}

bool has_missed_writes(Oid history) {
  return std::ranges::any_of(open_gaps(history), [](const HistoryGap& gap) {
    return !gap.is_before_start() && strcmp(gap.reason, kCopyingReason) != 0;
  });
}

}  // namespace zipper
