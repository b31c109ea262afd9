// An event trigger is told of a cascade only once the settings have gone with the table, so this uses PostgreSQL's hook
// for each object that it is about to drop. The catalog is read directly: a table is half gone by then, and damaged
// settings must not keep it from being dropped.
#include "ddl/protection.h"

#include "catalog/citus.h"
#include "catalog/trigger_scan.h"
#include "ddl/concern.h"

extern "C" {
#include <catalog/objectaccess.h>
}

namespace zipper {
namespace {

object_access_hook_type next_hook = nullptr;
bool is_hooked = false;

// A table's triggers go before it does. These are the protected tables that have lost theirs in this command.
List* stripped = NIL;

bool is_protecting(HeapTuple tuple, TupleDesc descriptor) {
  const auto& row = *reinterpret_cast<Form_pg_trigger>(GETSTRUCT(tuple));
  Trigger trigger{};
  trigger.tgfoid = row.tgfoid;
  if (row.tgnargs == 0 || !is_zipper_trigger(trigger, "begin_statement")) return false;
  // Citus drops a shard that it has moved. The distributed table itself is protected.
  const char* relation = get_rel_name(row.tgrelid);
  if (relation != nullptr && citus_shard_id(relation, NameStr(row.tgname)) != 0) return false;
  bool is_null = false;
  const bytea* arguments = DatumGetByteaPP(heap_getattr(tuple, Anum_pg_trigger_tgargs, descriptor, &is_null));
  const char* argument = VARDATA_ANY(arguments);
  bool protects = false;
  for (int left = row.tgnargs; left > 0; --left, argument += strlen(argument) + 1) {
    // The parent of postgres_fdw shards holds no history, and zipper_track could not lift its protection.
    if (strcmp(argument, "sharded=true") == 0) return false;
    protects = protects || strcmp(argument, "protect=true") == 0;
  }
  return protects;
}

// The table that one of the triggers with this value in that column protects, or InvalidOid.
Oid protected_by(Oid index, AttrNumber column, Oid value) {
  Oid table = InvalidOid;
  any_trigger(index, column, value, [&](HeapTuple tuple, TupleDesc descriptor) {
    if (is_protecting(tuple, descriptor)) table = reinterpret_cast<Form_pg_trigger>(GETSTRUCT(tuple))->tgrelid;
    return OidIsValid(table);
  });
  return table;
}

void before_drop_trigger(Oid trigger) {
  const Oid table = protected_by(TriggerOidIndexId, Anum_pg_trigger_oid, trigger);
  if (!OidIsValid(table)) return;
  MemoryContext outer = MemoryContextSwitchTo(TopMemoryContext);
  stripped = lappend_oid(stripped, table);
  MemoryContextSwitchTo(outer);
}

void before_drop_relation(Oid relation) {
  List* ancestors = get_rel_relispartition(relation) ? get_partition_ancestors(relation) : NIL;
  for (const ListCell& cell : cells(lcons_oid(relation, ancestors))) {
    const Oid table = cell.oid_value;
    if (!list_member_oid(stripped, table) &&
        !OidIsValid(protected_by(TriggerRelidNameIndexId, Anum_pg_trigger_tgrelid, table))) {
      continue;
    }
    ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
            table == relation ? errmsg("cannot drop protected table \"%s\"", get_rel_name(table))
                              : errmsg("cannot drop partition \"%s\" of protected table \"%s\"", get_rel_name(relation),
                                       get_rel_name(table)),
            errdetail("Its history would be lost."),
            errhint("If that is meant, first call zipper_track(%s, protect => false).",
                    quote_literal_cstr(qualified_name(table))));
  }
}

void on_access(ObjectAccessType access, Oid catalog, Oid object, int column, void* argument) {
  if (access == OAT_DROP) note_drop(catalog, object, column);
  // Internal drops are those of temporary tables whose time is up.
  if (access == OAT_DROP && column == 0 &&
      (static_cast<ObjectAccessDrop*>(argument)->dropflags & PERFORM_DELETION_INTERNAL) == 0) {
    if (catalog == TriggerRelationId) before_drop_trigger(object);
    if (catalog == RelationRelationId) before_drop_relation(object);
  }
  if (next_hook != nullptr) next_hook(access, catalog, object, column, argument);
}

void forget_stripped() { list_free(std::exchange(stripped, NIL)); }

}  // namespace

void watch_drops() {
  forget_stripped();
  if (std::exchange(is_hooked, true)) return;
  next_hook = std::exchange(object_access_hook, on_access);
  // Once the extension is dropped, no event trigger comes back here.
  RegisterXactCallback(
      [](XactEvent /*event*/, void* /*argument*/) {
        forget_stripped();
        forget_drops();
      },
      nullptr);
}

}  // namespace zipper
