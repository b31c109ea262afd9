#include "restore/triggers.h"

#include "pg/attempt.h"

namespace zipper {
namespace {

void for_each_users_trigger(Oid table, Callback<Relation, const Trigger&> visit) {
  for (const ListCell& part : cells(find_all_inheritors(table, AccessShareLock, nullptr))) {
    Relation relation = table_open(part.oid_value, NoLock);
    for (const Trigger& trigger : triggers_of(relation->trigdesc)) {
      if (!trigger.tgisinternal && !is_zipper_trigger(trigger) && is_enabled(trigger)) visit(relation, trigger);
    }
    table_close(relation, NoLock);
  }
}

// SET CONSTRAINTS ... IMMEDIATE, and then DEFERRED again.
bool try_to_fire(List* constraints) {
  bool has_fired = false;
  // One try in one subtransaction, so a failure undoes all that it wrote.
  attempt_each(1, [&](std::size_t /*only*/) {
    ConstraintsSetStmt* command = makeNode(ConstraintsSetStmt);
    command->constraints = constraints;
    AfterTriggerSetState(command);
    command->deferred = true;
    AfterTriggerSetState(command);
    has_fired = true;
  });
  return has_fired;
}

}  // namespace

bool has_users_triggers(Oid table) {
  bool found = false;
  for_each_users_trigger(table, [&](Relation /*relation*/, const Trigger& /*trigger*/) { found = true; });
  return found;
}

void fire_deferred_triggers(std::span<const Target> targets) {
  List* constraints = NIL;
  for (const Target& target : targets) {
    for_each_users_trigger(target.oid, [&](Relation relation, const Trigger& trigger) {
      if (!trigger.tginitdeferred) return;
      constraints = lappend(constraints, makeRangeVar(get_namespace_name(RelationGetNamespace(relation)),
                                                      get_constraint_name(trigger.tgconstraint), -1));
    });
  }
  // Together, they also fire the events that they queue for each other.
  if (constraints == NIL || try_to_fire(constraints)) return;
  for (const ListCell& constraint : cells(constraints)) try_to_fire(lappend(NIL, constraint.ptr_value));
}

}  // namespace zipper
