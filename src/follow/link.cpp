#include "follow/link.h"

#include "catalog/citus.h"
#include "catalog/followed.h"
#include "follow/missed.h"
#include "follow/queue.h"
#include "follow/upkeep.h"
#include "pg/select_oids.h"
#include "track/equip.h"

namespace zipper {
namespace {

bool is_part_of(Oid relation, Oid whole) {
  return relation == whole ||
         (get_rel_relispartition(relation) && list_member_oid(get_partition_ancestors(relation), whole));
}

bool fires_always(Oid relation, const char* function) {
  Relation opened = table_open(relation, AccessShareLock);
  const Trigger* trigger = find_trigger(opened, function);
  const bool always = trigger != nullptr && trigger->tgenabled == TRIGGER_FIRES_ALWAYS;
  table_close(opened, NoLock);
  return always;
}

}  // namespace

Link link_of_source(Oid relation) {
  const Oid history = named_by_trigger(relation, "follow_row");
  const Oid source = OidIsValid(history) ? named_by_trigger(history, "follows") : InvalidOid;
  return OidIsValid(source) && is_part_of(relation, source) ? Link{source, history} : Link{};
}

Link link_of_history(Oid relation) {
  const Oid source = named_by_trigger(relation, "follows");
  const Link link = OidIsValid(source) ? link_of_source(source) : Link{};
  return link && link.source == source && is_part_of(relation, link.history) ? link : Link{};
}

Vector<Link> links_in_schema(Oid schema) {
  const Vector<Oid> sources = select_oids(
      "SELECT tgrelid FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid "
      "WHERE tgfoid = 'zipper_internal.follow_row'::regproc AND relnamespace = $1 AND NOT relispartition ORDER BY 1",
      {oid_parameter(schema)});
  Vector<Link> links;
  for (const Oid source : sources) {
    if (const Link link = link_of_source(source)) links.push_back(link);
  }
  return links;
}

// Anybody may name a history in a trigger on a table of their own, so the history must name that table in turn.
const Table* find_history(Relation relation, LOCKMODE lock) {
  const Trigger* trigger = find_trigger(relation, "follow_row");
  if (trigger == nullptr || !OidIsValid(trigger->tgconstrrelid)) return nullptr;
  require_own_distribution(relation, nullptr);
  const Table& history = require_table(trigger->tgconstrrelid, lock);
  if (is_part_of(RelationGetRelid(relation), history.follows)) return &history;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("table \"%s\" is not the history of \"%s\"", history.name, RelationGetRelationName(relation)),
          errhint("Call zipper_unfollow, then zipper_follow."));
}

// Keeps no lock on the relation, as DROP TABLE has yet to lock a partition's parent.
const Table* find_history(Oid relation, LOCKMODE lock) {
  Relation opened = try_relation_open(relation, AccessShareLock);
  if (opened == nullptr) return nullptr;
  // Their definitions can still be changed, or Citus could neither drop them nor give them back.
  const Trigger* trigger = has_citus() ? find_trigger(opened, "follow_row") : nullptr;
  const bool is_cut_off = trigger != nullptr && (is_under_citus(opened) || is_citus_table(trigger->tgconstrrelid));
  const Table* history = is_cut_off ? nullptr : find_history(opened, lock);
  relation_close(opened, AccessShareLock);
  return history;
}

void link(Oid source, Oid history) {
  add_trigger(history, "zipper_follows", "AFTER INSERT",
              psprintf("FROM %s FOR EACH ROW WHEN (false)", qualified_name(source)), "follows");
  add_trigger(source, "zipper_follow", "AFTER INSERT OR UPDATE OR DELETE",
              psprintf("FROM %s FOR EACH ROW WHEN (zipper_internal.queue_row())", qualified_name(history)),
              "follow_row");
  for (const ListCell& cell : cells(find_all_inheritors(source, AccessShareLock, nullptr))) {
    add_trigger(cell.oid_value, "zipper_follow_truncate", "AFTER TRUNCATE", "FOR EACH STATEMENT", "follow_truncate");
    if (follows_on_subscriber(source) && !fires_always(cell.oid_value, "follow_truncate")) {
      alter_table(cell.oid_value, "ENABLE ALWAYS TRIGGER zipper_follow_truncate");
    }
  }
  watch_replica_writes(source);
}

void unlink(Oid source, Oid history) {
  flush_history(history);
  as_upkeep([&] {
    drop_triggers(source,
                  {"follow_row", "follow_begin", "follow_end", "follow_truncate", "missed_row", "missed_truncate"});
    if (OidIsValid(history)) drop_triggers(history, {"follows"});
  });
}

bool follows_on_subscriber(Oid source) { return fires_always(source, "follow_row"); }

// DETACH takes a trigger that names a second table for part of a foreign key, and leaves it tied to the parent's.
void unlink_detached(Oid partition) {
  Relation opened = relation_open(partition, AccessExclusiveLock);
  const Trigger* trigger = find_trigger(opened, "follow_row");
  if (trigger != nullptr) {
    deleteDependencyRecordsForClass(TriggerRelationId, trigger->tgoid, TriggerRelationId, DEPENDENCY_PARTITION_PRI);
    deleteDependencyRecordsForClass(TriggerRelationId, trigger->tgoid, RelationRelationId, DEPENDENCY_PARTITION_SEC);
    CommandCounterIncrement();
  }
  relation_close(opened, NoLock);
  unlink(partition, InvalidOid);
}

}  // namespace zipper
