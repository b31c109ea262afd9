#include "ddl/partitions.h"

#include "ddl/journaled.h"
#include "evidence/gaps.h"
#include "journal/reshaping.h"
#include "pg/select_oids.h"
#include "store/store.h"
#include "track/format.h"

namespace zipper {
namespace {

// The tracked table above the partition, if that is partitioned by its end.
const Table* table_by_end_above(Oid partition) {
  const Oid root = llast_oid(get_partition_ancestors(partition));
  const Table* table = peek_table(root) != nullptr ? sound_table(root) : nullptr;
  if (table == nullptr) return nullptr;
  Store store(*table, AccessShareLock);
  const bool by_end = store.is_partitioned_by_end();
  store.close();
  return by_end ? table : nullptr;
}

// From the first start to the last end. It is empty if the partition has no versions, or a current one.
Period past_within(const Table& table, Oid partition) {
  Sql sql(relation_owner(partition), SECURITY_NOFORCE_RLS);
  sql.run(psprintf("SELECT min(%1$s), CASE WHEN count(%2$s) = count(*) THEN max(%2$s) END FROM %3$s",
                   quote_identifier(table.settings.start_column), quote_identifier(table.settings.end_column),
                   qualified_name(partition)));
  const NullableDatum start = sql.value(0, 0);
  const Time end = table.calendar.read_end(sql.value(0, 1).value, sql.value(0, 1).isnull);
  sql.close();
  if (start.isnull || end > table.present() || end == kNever) return {};
  return {table.calendar.from_datum(start.value), end};
}

void before_leaving(Oid partition, Oid parent, bool concurrently) {
  if (!OidIsValid(partition) || !get_rel_relispartition(partition)) return;
  if (OidIsValid(parent) && get_partition_parent(partition, true) != parent) return;
  const Table* journaled = journaled_above(partition, concurrently ? ShareUpdateExclusiveLock : AccessExclusiveLock);
  const Table* table = get_partition_ancestors(partition) != NIL ? table_by_end_above(partition) : nullptr;
  const Period past = table != nullptr ? past_within(*table, partition) : Period{};
  if (!past.is_empty()) mark_pruned(*table, past);
  if (journaled == nullptr) return;
  if (past.is_empty()) return journal_partition(*journaled, partition, false);
  journal_pruned_partition(*journaled, partition, past.end);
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

}  // namespace

Vector<Oid> partitions_dropped_along(Node* command) {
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
  if (schemas.empty() && roles.empty()) return {};
  return select_oids(R"(
      WITH going AS (
        SELECT c.oid, relispartition FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
        WHERE relkind IN ('r', 'p') AND ((n.oid = ANY ($1) OR nspowner = ANY ($2)) AND pg_has_role(nspowner, 'USAGE')
                                         OR relowner = ANY ($2) AND pg_has_role(relowner, 'USAGE')))
      SELECT oid FROM going g WHERE relispartition AND NOT EXISTS (
        SELECT FROM pg_partition_ancestors(g.oid) WHERE relid <> g.oid AND relid IN (SELECT oid FROM going)))",
                     {array_parameter(OIDOID, schemas), array_parameter(OIDOID, roles)});
}

void before_partitions_leave(Node* command) {
  if (const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt)) before_alter(*alter);
  for (const Oid partition : partitions_dropped_along(command)) before_leaving(partition, InvalidOid, false);
  const Vector<Oid> dropped = tables_to_drop(command);
  for (const Oid& relation : dropped) {
    const List* ancestors = get_rel_relispartition(relation) ? get_partition_ancestors(relation) : NIL;
    const auto takes_it_along = [&](const Oid& other) {
      return list_member_oid(ancestors, other) || (other == relation && &other < &relation);
    };
    if (std::ranges::none_of(dropped, takes_it_along)) before_leaving(relation, InvalidOid, false);
  }
}

void after_partitions_join(Node* command) {
  const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt);
  for (const ListCell& cell : cells(alter != nullptr && alter->objtype == OBJECT_TABLE ? alter->cmds : NIL)) {
    const auto& attach = *static_cast<AlterTableCmd*>(cell.ptr_value);
    const Table* table = attach.subtype == AT_AttachPartition ? table_by_end_above(partition_of(attach)) : nullptr;
    if (table != nullptr && pruned_before(*table) != kDawn)
      unmark_pruned(*table, past_within(*table, partition_of(attach)));
  }
}

}  // namespace zipper
