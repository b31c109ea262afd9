#include "follow/link.h"

#include "track/equip.h"

namespace zipper {

// Anybody may name a history in a trigger on a table of their own, so the history must name that table in turn.
const Table* find_history(Relation relation, LOCKMODE lock) {
  const Trigger* trigger = find_trigger(relation, "follow_row");
  if (trigger == nullptr || !OidIsValid(trigger->tgconstrrelid)) return nullptr;
  const Table& history = require_table(trigger->tgconstrrelid, lock);
  const Oid oid = RelationGetRelid(relation);
  if (history.follows == oid ||
      (relation->rd_rel->relispartition && list_member_oid(get_partition_ancestors(oid), history.follows))) {
    return &history;
  }
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("table \"%s\" is not the history of \"%s\"", history.name, RelationGetRelationName(relation)),
          errhint("Call zipper_unfollow, then zipper_follow."));
}

// Keeps no lock on the relation, as DROP TABLE has yet to lock a partition's parent.
const Table* find_history(Oid relation, LOCKMODE lock) {
  Relation opened = try_relation_open(relation, AccessShareLock);
  if (opened == nullptr) return nullptr;
  const Table* history = find_history(opened, lock);
  relation_close(opened, AccessShareLock);
  return history;
}

void link(Oid source, Oid history) {
  const char* writes = "INSERT OR UPDATE OR DELETE";
  add_trigger(history, "zipper_follows", "AFTER INSERT",
              psprintf("FROM %s FOR EACH ROW WHEN (false)", qualified_name(source)), "follows");
  add_trigger(source, "zipper_follow", psprintf("AFTER %s", writes),
              psprintf("FROM %s FOR EACH ROW", qualified_name(history)), "follow_row");
  add_trigger(source, "zipper_follow_begin", psprintf("BEFORE %s", writes), "FOR EACH STATEMENT", "follow_begin");
  add_trigger(source, "zipper_follow_end", psprintf("AFTER %s", writes), "FOR EACH STATEMENT", "follow_end");
  for (const ListCell& cell : cells(find_all_inheritors(source, AccessShareLock, nullptr))) {
    add_trigger(cell.oid_value, "zipper_follow_truncate", "AFTER TRUNCATE", "FOR EACH STATEMENT", "follow_truncate");
  }
}

void unlink(Oid source, Oid history) {
  drop_triggers(source, {"follow_row", "follow_begin", "follow_end", "follow_truncate"});
  if (OidIsValid(history)) drop_triggers(history, {"follows"});
}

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
