#include "ddl/followed.h"

#include "catalog/followed.h"
#include "catalog/rights.h"
#include "ddl/follow_guards.h"
#include "ddl/partitions.h"
#include "follow/access.h"
#include "follow/follow.h"
#include "follow/mirror.h"
#include "follow/queue.h"
#include "follow/subscription.h"
#include "follow/upkeep.h"
#include "pg/types.h"

extern "C" {
#include "tcop/deparse_utility.h"
}

namespace zipper {
namespace {

void after_rename(Oid relation, const RenameStmt& rename) {
  if (const Table* history = find_history(relation, AccessExclusiveLock)) {
    as_upkeep([&] { follow_rename({relation, history->oid}, rename.subname, rename.newname); });
  }
}

bool detaches(AlterTableType type) { return type == AT_DetachPartition || type == AT_DetachPartitionFinalize; }

// False where ADD IF NOT EXISTS has found the column there. PostgreSQL then reports no address for it.
bool has_added(Oid relation, const char* column) {
  const AttrNumber number = get_attnum(relation, column);
  const auto adds_it = [&](const ListCell& cell) {
    const auto& done = *static_cast<CollectedATSubcmd*>(cell.ptr_value);
    const auto& command = *reinterpret_cast<AlterTableCmd*>(done.parsetree);
    // Its subtype differs between PostgreSQL's versions. The other commands on a column have a name.
    return command.name == nullptr && done.address.objectId == relation && done.address.objectSubId == number;
  };
  Sql sql;
  const uint64 count = sql.run("SELECT command FROM pg_event_trigger_ddl_commands()");
  bool found = false;
  for (uint64 row = 0; row < count && !found; ++row) {
    const auto& command = *reinterpret_cast<CollectedCommand*>(DatumGetPointer(sql.value(row, 0).value));
    found = command.type == SCT_AlterTable && std::ranges::any_of(cells(command.d.alterTable.subcmds), adds_it);
  }
  sql.close();
  return found;
}

std::pair<Oid, int32> base_type_named(const TypeName* name) {
  Oid type = InvalidOid;
  int32 modifier = -1;
  typenameTypeIdAndMod(nullptr, name, &type, &modifier);
  type = getBaseTypeAndTypmod(type, &modifier);
  return {type, modifier};
}

// The USING clause. If it ends in a cast to another type than the column's, PostgreSQL casts a second time, and that is
// spelled out: TYPE numeric USING price::int is price::int::numeric, which rounds.
const Node* conversion_in(const ColumnDef& column) {
  Node* clause = column.raw_default;
  if (clause == nullptr || !IsA(clause, TypeCast)) return clause;
  const auto [given, given_modifier] = base_type_named(reinterpret_cast<TypeCast*>(clause)->typeName);
  const auto [type, modifier] = base_type_named(column.typeName);
  if (given == type && (given_modifier < 0 || given_modifier == modifier)) return clause;
  if (is_integer_type(given) && is_integer_type(type)) return clause;
  TypeCast* second = makeNode(TypeCast);
  second->arg = clause;
  second->typeName = column.typeName;
  return reinterpret_cast<Node*>(second);
}

// Empty if the command leaves all rows as they are.
std::optional<ColumnChanges> changes_by(Oid relation, const AlterTableStmt& alter) {
  ColumnChanges changes;
  bool drops = false;
  for (const ListCell& cell : cells(alter.cmds)) {
    const auto& command = *static_cast<AlterTableCmd*>(cell.ptr_value);
    const AlterTableType type = command.subtype;
    const auto* column = reinterpret_cast<const ColumnDef*>(command.def);
    if (type == AT_AddColumn && (!command.missing_ok || has_added(relation, column->colname)))
      changes.added.push_back(column->colname);
    if (type == AT_AlterColumnType) {
      const Node* clause = conversion_in(*column);
      changes.retyped.push_back({command.name, recast_by(clause, command.name), keeps_meaning(clause, command.name)});
    }
    if (type == AT_AlterColumnType || compat::sets_expression(type)) changes.rewritten.push_back(command.name);
    changes.has_other_rows = changes.has_other_rows || type == AT_AttachPartition || detaches(type);
    drops = drops || type == AT_DropColumn;
  }
  const bool changes_rows = drops || changes.has_other_rows || !changes.added.empty() || !changes.rewritten.empty();
  return changes_rows ? std::optional(changes) : std::nullopt;
}

// What changes no row.
void pass_on(Link pair, const AlterTableStmt& alter) {
  bool secures = false;
  for (const ListCell& cell : cells(alter.cmds)) {
    const auto& command = *static_cast<AlterTableCmd*>(cell.ptr_value);
    const AlterTableType type = command.subtype;
    if (type == AT_ChangeOwner) follow_owner(pair);
    if (type == AT_DropNotNull && is_followed_column(require_table(pair.history, AccessShareLock), command.name)) {
      allow_nulls(pair.history, command.name);
    }
    if (type == AT_EnableAlwaysTrig && strcmp(command.name, "zipper_follow") == 0) link(pair.source, pair.history);
    // These take the triggers back to firing for local writes only.
    if (type == AT_EnableTrig || type == AT_EnableTrigAll || type == AT_EnableTrigUser) follow_subscribed_rows(pair);
    secures = secures || type == AT_EnableRowSecurity || type == AT_ForceRowSecurity;
  }
  if (secures) follow_security(pair);
}

void after_followed_alter(Oid relation, const AlterTableStmt& alter) {
  if (!OidIsValid(named_by_trigger(relation, "follow_row"))) return;
  if (const std::optional<ColumnChanges> changes = changes_by(relation, alter)) {
    const Table* history = find_history(relation, ShareRowExclusiveLock);
    if (history == nullptr) return;
    for (const ListCell& cell : cells(alter.cmds)) {
      const auto& command = *static_cast<AlterTableCmd*>(cell.ptr_value);
      if (detaches(command.subtype)) unlink_detached(partition_of(command));
    }
    catch_up({history->follows, history->oid}, *changes);
  }
  const Link link = link_of_source(relation);
  // A restore gives each table its own owner, row security and triggers.
  if (link.source == relation && !may_be_restore(relation)) as_upkeep([&] { pass_on(link, alter); });
}

// Once the partition is gone, nothing tells whose rows it held. Detaching it first closes their versions.
void detach_if_followed(Oid relation) {
  if (!get_rel_relispartition(relation) || find_history(relation, AccessShareLock) == nullptr) return;
  const Oid parent = get_partition_parent(relation, true);
  run_sql(psprintf("ALTER TABLE %s DETACH PARTITION %s", qualified_name(parent), qualified_name(relation)),
          relation_owner(parent), path_for_owner_of(parent));
}

// nullptr unless the relation is a history, or was one. Release 0.2.0 marked only those that it made.
const Table* history_or_former(Oid relation) {
  Relation opened = relation_open(relation, AccessShareLock);
  const Table* table = find_table(opened);
  relation_close(opened, AccessShareLock);
  const bool is_history =
      table != nullptr && (link_of_history(relation) || table->settings.unfollowed || table->settings.follows_security);
  return is_history ? table : nullptr;
}

// A history would keep a type from being dropped, or lose a column's past with it. So it keeps the values as text.
void before_drop_types(const DropStmt& drop) {
  const bool of_schemas = drop.removeType == OBJECT_SCHEMA;
  Vector<Datum> types;
  Vector<Datum> schemas;
  for (const ListCell& name : cells(drop.objects)) {
    if (!of_schemas) {
      types.push_back(ObjectIdGetDatum(LookupTypeNameOid(nullptr, static_cast<TypeName*>(name.ptr_value), true)));
    } else if (drop.behavior == DROP_CASCADE) {
      schemas.push_back(ObjectIdGetDatum(get_namespace_oid(strVal(name.ptr_value), true)));
    }
  }
  Sql sql;
  const uint64 count = sql.run(R"(
      SELECT DISTINCT a.attrelid, a.attnum, a.attname
      FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace
        JOIN pg_depend d ON d.refclassid = 'pg_type'::regclass AND d.refobjid IN (t.oid, t.typarray)
        JOIN pg_attribute a ON (d.classid, d.objid, d.objsubid) = ('pg_class'::regclass, a.attrelid, a.attnum)
        JOIN pg_class c ON c.oid = a.attrelid
      WHERE (t.oid = ANY ($1) OR n.oid = ANY ($2)) AND c.relhastriggers AND c.relnamespace <> ALL ($2)
        AND (pg_has_role(n.nspowner, 'USAGE') OR t.oid = ANY ($1) AND pg_has_role(t.typowner, 'USAGE'))
      ORDER BY 1, 2)",
                               {array_parameter(OIDOID, types), array_parameter(OIDOID, schemas)});
  for (uint64 row = 0; row < count; ++row) {
    const Table* history = history_or_former(DatumGetObjectId(sql.value(row, 0).value));
    if (history == nullptr) continue;
    const char* column = sql.text(row, 2);
    // While the source has the column, the command fails on that one, unless it cascades to it or to the source.
    if (link_of_history(history->oid) && is_followed_column(*history, column) && !of_schemas &&
        (drop.behavior != DROP_CASCADE || has_name(history->settings.key, column))) {
      continue;
    }
    flush_history(history->oid);
    as_upkeep([&] { keep_as_text(history->oid, column); });
  }
  sql.close();
}

// Queued changes name rows by their places, which a rewrite voids, and find keys through the index.
void flush_before_change(Node* command) {
  if (!has_queued_changes() || is_upkeep()) return;
  const auto flush = [](Oid relation) {
    flush_history(link_of_source(relation).history);
    flush_history(link_of_history(relation).history);
  };
  if (const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt)) {
    std::ranges::for_each(tables_changed_with(alter->relation), flush);
  }
  const auto* drop = command_as<DropStmt>(command, T_DropStmt);
  for (const ListCell& name : cells(drop != nullptr && drop->removeType == OBJECT_INDEX ? drop->objects : NIL)) {
    flush(IndexGetRelation(relation_named(makeRangeVarFromNameList(static_cast<List*>(name.ptr_value))), true));
  }
}

// Tells whether a history has yet to catch up.
bool after_drop_followed_column(Oid relation, const char* column) {
  const Table* history = get_rel_relispartition(relation) ? nullptr : find_history(relation, ShareRowExclusiveLock);
  if (history == nullptr || has_name(history->settings.exclude, column)) return false;
  if (has_name(history->settings.key, column)) {
    ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
            errmsg("cannot drop column \"%s\", the key of followed table \"%s\"", column, get_rel_name(relation)),
            errhint("Call zipper_unfollow first."));
  }
  as_upkeep([&] { retire_column(history->oid, column); });
  return true;
}

// Each of the two tables takes along the other's trigger that names it.
Vector<Dropped> tables_that_lost(const char* trigger) {
  return list_dropped(psprintf(R"(
      SELECT c.oid, NULL
      FROM pg_event_trigger_dropped_objects() d JOIN pg_class c ON c.relname = d.address_names[2]::name
        JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE d.object_type = 'trigger' AND d.address_names[3] = %s AND NOT d.original
        AND d.address_names[1] = CASE n.oid WHEN pg_my_temp_schema() THEN 'pg_temp' ELSE n.nspname END
        AND NOT c.relispartition)",
                               quote_literal_cstr(trigger)));
}

void after_drop_tables() {
  for (const Dropped& source : tables_that_lost("zipper_follow")) {
    unlink(source.relation, InvalidOid);
    ereport(WARNING,
            errmsg("table \"%s\" is no longer followed, as its history was dropped", get_rel_name(source.relation)),
            errhint("zipper_follow starts a new one."));
  }
  for (const Dropped& dropped : tables_that_lost("zipper_follows")) {
    Relation opened = relation_open(dropped.relation, ShareRowExclusiveLock);
    const Table* history = find_table(opened);
    relation_close(opened, NoLock);
    if (history == nullptr || OidIsValid(history->follows)) continue;
    close_versions(*history);
    note_unfollowed(history->oid);
  }
}

}  // namespace

void before_followed_change(Node* command) {
  flush_before_change(command);
  guard_before_change(command);
  std::ranges::for_each(tables_to_drop(command), detach_if_followed);
  std::ranges::for_each(partitions_dropped_along(command), detach_if_followed);
  const auto* drop = command_as<DropStmt>(command, T_DropStmt);
  if (drop == nullptr) return;
  if (drop->removeType == OBJECT_TYPE || drop->removeType == OBJECT_DOMAIN || drop->removeType == OBJECT_SCHEMA)
    before_drop_types(*drop);
}

void after_followed_drop(Node* command, std::span<const Dropped> dropped) {
  List* behind = NIL;
  for (const Dropped& each : dropped) {
    if (each.column == nullptr || get_rel_name(each.relation) == nullptr) continue;
    if (after_drop_followed_column(each.relation, each.column)) behind = list_append_unique_oid(behind, each.relation);
    guard_dropped_column(each.relation, each.column);
  }
  // ALTER TABLE catches up when it ends, by when it may have added the column again.
  for (const ListCell& source : cells(IsA(command, AlterTableStmt) ? NIL : behind)) {
    catch_up(link_of_source(source.oid_value), {});
  }
  if (std::ranges::any_of(dropped, [](const Dropped& each) { return each.column == nullptr; })) after_drop_tables();
}

void after_followed_change(Node* command) {
  guard_after_change(command);
  if (IsA(command, CreateSubscriptionStmt) || IsA(command, AlterSubscriptionStmt)) follow_subscribed_tables();
  const auto* rename = command_as<RenameStmt>(command, T_RenameStmt);
  if (rename != nullptr && (rename->renameType == OBJECT_COLUMN || rename->renameType == OBJECT_ATTRIBUTE)) {
    for (const Oid relation : tables_changed_with(rename->relation)) after_rename(relation, *rename);
  }
  if (const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt)) {
    for (const Oid relation : tables_changed_with(alter->relation)) after_followed_alter(relation, *alter);
  }
  for (const Oid parent : parents_of_created(command)) {
    if (const Table* history = find_history(parent, AccessShareLock)) link(history->follows, history->oid);
  }
}

}  // namespace zipper
