// What the handlers of a change to a table's definition are given.
#pragma once

#include "pg/sql.h"

namespace zipper {

// A table, or with `column` one of its columns, that the command has dropped by name or by a cascade.
struct Dropped {
  Oid relation;
  const char* column;
};

// Runs a query on pg_event_trigger_dropped_objects() that gives those two.
Vector<Dropped> list_dropped(const char* query);

// nullptr if the command is of another kind.
template <typename Statement>
Statement* command_as(Node* command, NodeTag tag) {
  return nodeTag(command) == tag ? reinterpret_cast<Statement*>(command) : nullptr;
}

// InvalidOid for one that does not exist. Takes no lock.
inline Oid relation_named(const RangeVar* name) {
  return name == nullptr ? InvalidOid : RangeVarGetRelid(name, NoLock, true);
}
// Likewise, and for one that the caller does not own. Before the command has run, nothing has checked that.
Oid own_relation_named(const RangeVar* name);
// The one that ATTACH or DETACH names.
Oid partition_of(const AlterTableCmd& command);
// The relation itself or, for a composite type, the tables that are OF it.
Vector<Oid> tables_changed_with(const RangeVar* name);
// The caller's own among the tables that a DROP TABLE names.
Vector<Oid> tables_to_drop(Node* command);
Vector<const CreateStmt*> tables_created_by(Node* command);
// The caller's own tables that the command has given a partition or a child.
Vector<Oid> parents_of_created(Node* command);
// For an expression of the command on the columns of the relation, which is locked.
ParseState* parser_over(Oid relation);

}  // namespace zipper
