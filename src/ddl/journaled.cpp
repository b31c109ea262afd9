#include "ddl/journaled.h"

#include "journal/reshaping.h"
#include "journal/switch.h"

namespace zipper {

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

namespace {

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
