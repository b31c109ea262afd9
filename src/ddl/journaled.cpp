#include "ddl/journaled.h"

#include "journal/reshaping.h"
#include "journal/switch.h"

namespace zipper {
namespace {

// The table with a journal that the relation is, or is a partition of. Without one, no lock is kept.
const Table* journaled_above(Oid relation, LOCKMODE lock) {
  if (!OidIsValid(relation)) return nullptr;
  const List* ancestors = get_rel_relispartition(relation) ? get_partition_ancestors(relation) : NIL;
  for (const ListCell& cell : cells(lcons_oid(relation, list_copy(ancestors)))) {
    Relation opened = try_relation_open(cell.oid_value, AccessShareLock);
    if (opened == nullptr) return nullptr;
    const std::optional<Settings> settings = read_settings(opened);
    relation_close(opened, AccessShareLock);
    if (settings && settings->journal) return &require_table(cell.oid_value, lock);
  }
  return nullptr;
}

void before_leaving(Oid partition, Oid parent, bool concurrently) {
  if (!OidIsValid(partition) || !get_rel_relispartition(partition)) return;
  if (OidIsValid(parent) && get_partition_parent(partition, true) != parent) return;
  if (const Table* table = journaled_above(partition, concurrently ? ShareUpdateExclusiveLock : AccessExclusiveLock)) {
    journal_partition(*table, partition, false);
  }
}

// The partitions that go with their schema or their owner, and whose parents stay.
void before_cascade(Node* command) {
  Vector<Datum> schemas;
  Vector<Datum> roles;
  const auto* drop = command_as<DropStmt>(command, T_DropStmt);
  for (const ListCell& name : cells(drop != nullptr && drop->removeType == OBJECT_SCHEMA ? drop->objects : NIL)) {
    schemas.push_back(ObjectIdGetDatum(get_namespace_oid(strVal(name.ptr_value), true)));
  }
  const auto* owned = command_as<DropOwnedStmt>(command, T_DropOwnedStmt);
  for (const ListCell& role : cells(owned != nullptr ? owned->roles : NIL)) {
    roles.push_back(ObjectIdGetDatum(get_rolespec_oid(static_cast<RoleSpec*>(role.ptr_value), false)));
  }
  if (schemas.empty() && roles.empty()) return;
  Sql sql;
  const uint64 count = sql.run(R"(
      WITH going AS (
        SELECT c.oid, relispartition FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE relkind IN ('r', 'p') AND ((n.oid = ANY ($1) OR nspowner = ANY ($2)) AND pg_has_role(nspowner, 'USAGE')
                                         OR relowner = ANY ($2) AND pg_has_role(relowner, 'USAGE')))
      SELECT oid FROM going g WHERE relispartition AND NOT EXISTS (
        SELECT FROM pg_partition_ancestors(g.oid) WHERE relid <> g.oid AND relid IN (SELECT oid FROM going)))",
                               {array_parameter(OIDOID, schemas), array_parameter(OIDOID, roles)});
  Vector<Oid> partitions;
  for (uint64 row = 0; row < count; ++row) partitions.push_back(DatumGetObjectId(sql.value(row, 0).value));
  sql.close();
  for (const Oid partition : partitions) before_leaving(partition, InvalidOid, false);
}

void before_alter(const AlterTableStmt& alter) {
  const Oid relation = own_relation_named(alter.relation);

  for (const ListCell& cell : cells(OidIsValid(relation) && alter.objtype == OBJECT_TABLE ? alter.cmds : NIL)) {
    const auto& command = *static_cast<AlterTableCmd*>(cell.ptr_value);
    if (command.subtype == AT_DetachPartition) {
      before_leaving(partition_of(command), relation, reinterpret_cast<PartitionCmd*>(command.def)->concurrent);
    }
  }
}

void after_alter(Oid relation, const AlterTableStmt& alter) {
  for (const ListCell& cell : cells(alter.cmds)) {
    const auto& command = *static_cast<AlterTableCmd*>(cell.ptr_value);
    const AlterTableType type = command.subtype;
    if (type != AT_AddColumn && type != AT_AttachPartition && type != AT_SetUnLogged) continue;
    const Table* table = journaled_above(relation, AccessShareLock);
    if (table == nullptr) return;
    require_logged(*table);
    if (type == AT_AddColumn) extend_journal(*table);
    if (type == AT_AttachPartition) journal_partition(*table, partition_of(command), true);
  }
}

}  // namespace

void before_journaled_change(Node* command) {
  if (const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt)) before_alter(*alter);
  before_cascade(command);
  const Vector<Oid> dropped = tables_to_drop(command);
  for (const Oid& relation : dropped) {
    const List* ancestors = get_rel_relispartition(relation) ? get_partition_ancestors(relation) : NIL;
    const auto takes_it_along = [&](const Oid& other) {
      return list_member_oid(ancestors, other) || (other == relation && &other < &relation);
    };
    if (std::ranges::none_of(dropped, takes_it_along)) before_leaving(relation, InvalidOid, false);
  }
}

void after_journaled_change(Node* command) {
  const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt);
  if (alter != nullptr && (alter->objtype == OBJECT_TABLE || alter->objtype == OBJECT_TYPE)) {
    for (const Oid relation : tables_changed_with(alter->relation)) after_alter(relation, *alter);
  }

  for (const Oid parent : parents_of_created(command)) {
    if (const Table* table = journaled_above(parent, AccessShareLock)) require_logged(*table);
  }
}

}  // namespace zipper
