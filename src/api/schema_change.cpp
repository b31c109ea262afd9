// The event triggers, which pass changes of a table's definition on to its settings, its history and its views.
#include "track/schema_change.h"

#include "catalog/ledger.h"
#include "follow/columns.h"
#include "follow/follow.h"
#include "follow/link.h"
#include "read/views.h"

using namespace zipper;

namespace {

Node* command_of(FunctionCallInfo fcinfo) {
  if (!CALLED_AS_EVENT_TRIGGER(fcinfo)) {
    ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED), errmsg("not called as an event trigger"));
  }
  CommandCounterIncrement();
  return reinterpret_cast<EventTriggerData*>(fcinfo->context)->parsetree;
}

Oid relation_named(const RangeVar* name) { return RangeVarGetRelid(name, NoLock, true); }

void catch_up_history(Oid relation) {
  if (const Table* history = find_history(relation, ShareRowExclusiveLock)) catch_up(history->follows, history->oid);
}

void after_rename(const RenameStmt& rename) {
  const Oid relation = rename.renameType == OBJECT_COLUMN ? relation_named(rename.relation) : InvalidOid;
  if (!OidIsValid(relation)) return;
  after_rename_column(relation, rename.subname, rename.newname);
  if (const Table* history = find_history(relation, AccessExclusiveLock)) {
    follow_rename(relation, history->oid, rename.subname, rename.newname);
  }
}

void after_alter(const AlterTableStmt& alter) {
  const Oid relation = relation_named(alter.relation);
  if (!OidIsValid(relation)) return;
  after_alter_table(relation);
  bool changes_rows = false;
  for (const ListCell& cell : cells(alter.cmds)) {
    const auto& command = *static_cast<AlterTableCmd*>(cell.ptr_value);
    const AlterTableType type = command.subtype;
    if (type == AT_AddInherit) after_alter_table(relation_named(reinterpret_cast<RangeVar*>(command.def)));
    if (type == AT_AttachPartition) {
      after_alter_table(relation_named(reinterpret_cast<PartitionCmd*>(command.def)->name));
      after_attach(relation);
    }
    changes_rows = changes_rows || type == AT_AddColumn || type == AT_DropColumn || type == AT_AlterColumnType ||
                   type == AT_AttachPartition || type == AT_DetachPartition || type == AT_DetachPartitionFinalize ||
                   compat::sets_expression(type);
  }
  if (changes_rows) catch_up_history(relation);
}

void after_create(const CreateStmt& create) {
  for (const ListCell& cell : cells(create.inhRelations)) {
    const Oid parent = relation_named(static_cast<RangeVar*>(cell.ptr_value));
    if (!OidIsValid(parent)) continue;
    after_alter_table(parent);
    after_attach(parent);
    if (const Table* history = find_history(parent, AccessShareLock)) link(history->follows, history->oid);
  }
}

// Once the partition is gone, nothing tells whose rows it held. Detaching it first closes their versions.
void detach_if_followed(Oid relation) {
  if (!get_rel_relispartition(relation) || !compat::owns_relation(relation, GetUserId()) ||
      find_history(relation, AccessShareLock) == nullptr) {
    return;
  }
  alter_table(get_partition_parent(relation, true), psprintf("DETACH PARTITION %s", qualified_name(relation)));
}

}  // namespace

ZIPPER_FUNCTION(zipper_before_drop_table) {
  const auto* drop = reinterpret_cast<DropStmt*>(command_of(fcinfo));
  for (const ListCell& name : cells(IsA(drop, DropStmt) ? drop->objects : NIL)) {
    const Oid relation = relation_named(makeRangeVarFromNameList(static_cast<List*>(name.ptr_value)));
    if (!OidIsValid(relation)) continue;
    if (drop->behavior != DROP_CASCADE) release_views(relation);
    detach_if_followed(relation);
  }
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_after_change) {
  Node* command = command_of(fcinfo);
  if (IsA(command, RenameStmt)) after_rename(*reinterpret_cast<RenameStmt*>(command));
  if (IsA(command, AlterTableStmt)) after_alter(*reinterpret_cast<AlterTableStmt*>(command));
  if (IsA(command, CreateStmt) || IsA(command, CreateForeignTableStmt))
    after_create(*reinterpret_cast<CreateStmt*>(command));
  PG_RETURN_VOID();
}

// Columns and tables also go by a cascade from their type, schema or owner.
ZIPPER_FUNCTION(zipper_after_drop) {
  command_of(fcinfo);
  Sql sql = open_records();
  const uint64 count = sql.run(
      "SELECT DISTINCT objid, objsubid > 0 FROM pg_event_trigger_dropped_objects() "
      "WHERE object_type = 'table column' OR object_type = 'table' "
      "  AND (EXISTS (SELECT FROM zipper_internal.loads WHERE relation = objid) "
      "       OR EXISTS (SELECT FROM zipper_internal.evidence WHERE relation = objid))");
  Vector<Oid> tables;
  Vector<Oid> lost_columns;
  for (uint64 row = 0; row < count; ++row) {
    (DatumGetBool(sql.value(row, 1).value) ? lost_columns : tables)
        .push_back(DatumGetObjectId(sql.value(row, 0).value));
  }
  sql.close();
  for (const Oid relation : tables) forget_records(relation);
  for (const Oid relation : lost_columns) after_drop_column(relation);
  PG_RETURN_VOID();
}
