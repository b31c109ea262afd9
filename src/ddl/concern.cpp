#include "ddl/concern.h"

#include "catalog/settings.h"
#include "catalog/trigger_scan.h"

extern "C" {
#include <catalog/pg_depend.h>
#include <catalog/pg_statistic_ext.h>
}

namespace zipper {
namespace {

bool dropped_known = false;

// Whether one of the triggers with this value in that column of pg_trigger is zipper's.
bool has_own_trigger(Oid index, AttrNumber column, Oid value) {
  return any_trigger(index, column, value, [](HeapTuple tuple, TupleDesc /*descriptor*/) {
    Trigger trigger{};
    trigger.tgfoid = reinterpret_cast<Form_pg_trigger>(GETSTRUCT(tuple))->tgfoid;
    return is_zipper_trigger(trigger);
  });
}

// In a restore, a partition may lack the triggers that its table already has.
bool is_known(Oid relation) {
  List* ancestors = get_rel_relispartition(relation) ? get_partition_ancestors(relation) : NIL;
  return std::ranges::any_of(cells(lcons_oid(relation, ancestors)), [](const ListCell& cell) {
    return has_own_trigger(TriggerRelidNameIndexId, Anum_pg_trigger_tgrelid, cell.oid_value);
  });
}

// Each one's settings depend on this function.
bool has_tracked_tables() {
  const Oid function =
      GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("begin_statement"),
                      PointerGetDatum(buildoidvector(nullptr, 0)), get_namespace_oid(kInternalSchema, true));
  std::array<ScanKeyData, 2> keys{};
  ScanKeyInit(&keys.front(), Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ, ProcedureRelationId);
  ScanKeyInit(&keys.back(), Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(function));
  Relation dependencies = table_open(DependRelationId, AccessShareLock);
  SysScanDesc scan = systable_beginscan(dependencies, DependReferenceIndexId, true, nullptr, keys.size(), keys.data());
  const bool found = systable_getnext(scan) != nullptr;
  systable_endscan(scan);
  table_close(dependencies, AccessShareLock);
  return found;
}

// A name that the command has just changed or dropped tells nothing. A composite type may be that of any table.
bool may_name_known(const RangeVar* name) {
  const Oid relation = relation_named(name);
  if (!OidIsValid(relation)) return true;
  return get_rel_relkind(relation) == RELKIND_COMPOSITE_TYPE ? has_tracked_tables() : is_known(relation);
}

// These name a second table.
bool may_reach_other(const AlterTableCmd& command) {
  switch (command.subtype) {
    case AT_AttachPartition:
      return may_name_known(reinterpret_cast<PartitionCmd*>(command.def)->name);
    case AT_AddInherit:
      return may_name_known(reinterpret_cast<RangeVar*>(command.def));
    case AT_AddConstraint: {
      const RangeVar* referenced = reinterpret_cast<Constraint*>(command.def)->pktable;
      return referenced != nullptr && may_name_known(referenced);
    }
    case AT_AddColumn:
      return std::ranges::any_of(cells(reinterpret_cast<ColumnDef*>(command.def)->constraints),
                                 [](const ListCell& cell) {
                                   const RangeVar* referenced = static_cast<Constraint*>(cell.ptr_value)->pktable;
                                   return referenced != nullptr && may_name_known(referenced);
                                 });
    default:
      return false;
  }
}

bool may_drop_known(const DropStmt& drop) {
  if (drop.removeType == OBJECT_SCHEMA || drop.removeType == OBJECT_TYPE || drop.removeType == OBJECT_DOMAIN)
    return has_tracked_tables();
  return drop.removeType != OBJECT_TABLE || std::ranges::any_of(cells(drop.objects), [](const ListCell& name) {
           const Oid relation = relation_named(makeRangeVarFromNameList(static_cast<List*>(name.ptr_value)));
           return OidIsValid(relation) && is_known(relation);
         });
}

bool may_grant_on_known(const GrantStmt& grant) {
  if (grant.objtype != OBJECT_TABLE) return true;
  if (grant.targtype != ACL_TARGET_OBJECT) return has_tracked_tables();
  return std::ranges::any_of(cells(grant.objects), [](const ListCell& name) {
    return may_name_known(static_cast<RangeVar*>(name.ptr_value));
  });
}

}  // namespace

// The handlers pass over all other commands by their kind, or by a look into the relation cache.
bool may_concern_zipper(Node* command) {
  if (const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt)) {
    return may_name_known(alter->relation) || std::ranges::any_of(cells(alter->cmds), [](const ListCell& cell) {
             return may_reach_other(*static_cast<AlterTableCmd*>(cell.ptr_value));
           });
  }
  if (const auto* rename = command_as<RenameStmt>(command, T_RenameStmt)) return may_name_known(rename->relation);
  if (const auto* move = command_as<AlterObjectSchemaStmt>(command, T_AlterObjectSchemaStmt))
    return may_name_known(move->relation);
  if (const auto* drop = command_as<DropStmt>(command, T_DropStmt)) return may_drop_known(*drop);
  if (const auto* grant = command_as<GrantStmt>(command, T_GrantStmt)) return may_grant_on_known(*grant);
  return (!IsA(command, DropOwnedStmt) && !IsA(command, AlterEnumStmt)) || has_tracked_tables();
}

// A table takes its triggers along, so it needs no case of its own.
void note_drop(Oid catalog, Oid object, int column) {
  if (dropped_known) return;
  if (catalog == TriggerRelationId) dropped_known = has_own_trigger(TriggerOidIndexId, Anum_pg_trigger_oid, object);
  if (catalog == RelationRelationId && column != 0) dropped_known = is_known(object);
  HeapTuple statistics = catalog == StatisticExtRelationId ? SearchSysCacheCopy1(STATEXTOID, object) : nullptr;
  if (statistics != nullptr) {
    dropped_known = is_known(reinterpret_cast<Form_pg_statistic_ext>(GETSTRUCT(statistics))->stxrelid);
  }
}

bool has_dropped_known() { return dropped_known; }

void forget_drops() { dropped_known = false; }

}  // namespace zipper
