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

Oid partition_of(const AlterTableCmd& command) {
  return relation_named(reinterpret_cast<PartitionCmd*>(command.def)->name);
}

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
  Names retyped;
  for (const ListCell& cell : cells(alter.cmds)) {
    const auto& command = *static_cast<AlterTableCmd*>(cell.ptr_value);
    const AlterTableType type = command.subtype;
    if (type == AT_AddInherit) after_alter_table(relation_named(reinterpret_cast<RangeVar*>(command.def)));
    if (type == AT_AlterColumnType) retyped.push_back(command.name);
    if (type == AT_AttachPartition) {
      after_alter_table(partition_of(command));
      after_attach(relation, partition_of(command));
    }
    if (type == AT_DetachPartition || type == AT_DetachPartitionFinalize) {
      after_detach(relation, partition_of(command));
      if (find_history(relation, AccessShareLock) != nullptr) unlink_detached(partition_of(command));
    }
    changes_rows = changes_rows || type == AT_AddColumn || type == AT_DropColumn || type == AT_AlterColumnType ||
                   type == AT_AttachPartition || type == AT_DetachPartition || type == AT_DetachPartitionFinalize ||
                   compat::sets_expression(type);
  }
  after_retype_columns(relation, retyped);
  if (changes_rows) catch_up_history(relation);
}

void after_create(const CreateStmt& create) {
  for (const ListCell& cell : cells(create.inhRelations)) {
    const Oid parent = relation_named(static_cast<RangeVar*>(cell.ptr_value));
    // IF NOT EXISTS gets here without any check.
    if (!OidIsValid(parent) || !compat::owns_relation(parent, GetUserId())) continue;
    after_alter_table(parent);
    after_attach(parent);
    if (const Table* history = find_history(parent, AccessShareLock)) link(history->follows, history->oid);
  }
}

// Its parts fire no event of their own.
void after_create_schema(const CreateSchemaStmt& schema) {
  for (const ListCell& part : cells(schema.schemaElts)) {
    if (IsA(part.ptr_value, CreateStmt)) after_create(*static_cast<CreateStmt*>(part.ptr_value));
  }
}

// Once the partition is gone, nothing tells whose rows it held. Detaching it first closes their versions.
void detach_if_followed(Oid relation) {
  if (!get_rel_relispartition(relation) || find_history(relation, AccessShareLock) == nullptr) return;
  const Oid parent = get_partition_parent(relation, true);
  run_sql(psprintf("ALTER TABLE %s DETACH PARTITION %s", qualified_name(parent), qualified_name(relation)),
          relation_owner(parent), path_for_owner_of(parent));
}

void before_drop_tables(const DropStmt& drop) {
  for (const ListCell& name : cells(drop.objects)) {
    const Oid relation = relation_named(makeRangeVarFromNameList(static_cast<List*>(name.ptr_value)));
    if (!OidIsValid(relation) || !compat::owns_relation(relation, GetUserId())) continue;
    if (drop.behavior != DROP_CASCADE) release_views(relation);
    detach_if_followed(relation);
  }
}

void before_drop_schemas(const DropStmt& drop) {
  for (const ListCell& name : cells(drop.behavior == DROP_CASCADE ? drop.objects : NIL)) {
    Sql sql;
    const uint64 count = sql.run(R"(
        SELECT c.oid FROM pg_namespace n JOIN pg_class c ON c.relnamespace = n.oid
          JOIN pg_inherits i ON i.inhrelid = c.oid JOIN pg_class parent ON parent.oid = i.inhparent
        WHERE n.nspname = $1::name AND pg_has_role(n.nspowner, 'USAGE') AND c.relhastriggers
          AND parent.relnamespace <> n.oid)",
                                 {{TEXTOID, CStringGetTextDatum(static_cast<String*>(name.ptr_value)->sval)}});
    Vector<Oid> partitions;
    for (uint64 row = 0; row < count; ++row) partitions.push_back(DatumGetObjectId(sql.value(row, 0).value));
    sql.close();
    std::ranges::for_each(partitions, detach_if_followed);
  }
}

// The command itself refuses anyone but the owner, who alone should get to lock the table.
void before_alter(const RangeVar* name, const char* action, const char* column = nullptr) {
  const Oid relation = relation_named(name);
  if (!OidIsValid(relation) || !compat::owns_relation(relation, GetUserId())) return;
  alter_rejected(relation, action, column);
}

void before_rename(const RenameStmt& rename) {
  if (rename.renameType == OBJECT_TABLE) {
    const char* name = makeObjectName(rename.newname, nullptr, "rejected");
    before_alter(rename.relation, psprintf("RENAME TO %s", quote_identifier(name)));
  } else if (rename.renameType == OBJECT_COLUMN) {
    before_alter(rename.relation,
                 psprintf("RENAME %s TO %s", quote_identifier(rename.subname), quote_identifier(rename.newname)),
                 rename.subname);
  }
}

void before_change_of_owner(const AlterTableStmt& alter) {
  for (const ListCell& cell : cells(alter.cmds)) {
    const auto& command = *static_cast<AlterTableCmd*>(cell.ptr_value);
    if (command.subtype != AT_ChangeOwner) continue;
    before_alter(alter.relation, psprintf("OWNER TO %s", quote_identifier(get_rolespec_name(command.newowner))));
  }
}

// ALTER TABLE catches up when it ends, by when it may have added the column again.
void after_drop_followed_column(Oid relation, const char* column, bool is_alter_table) {
  const Table* history = get_rel_relispartition(relation) ? nullptr : find_history(relation, ShareRowExclusiveLock);
  if (history == nullptr) return;
  if (has_name(history->settings.key, column)) {
    ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
            errmsg("cannot drop column \"%s\", the key of followed table \"%s\"", column, get_rel_name(relation)),
            errhint("Call zipper_unfollow first."));
  }
  retire_column(history->oid, column);
  if (!is_alter_table) catch_up(relation, history->oid);
}

struct Dropped {
  Oid relation;
  const char* column;  // or nullptr
};

// Copied out, so that the work on them is not done as the owner of zipper's records.
Vector<Dropped> list_dropped(const char* query) {
  Sql sql = open_records();
  const uint64 count = sql.run(query);
  Vector<Dropped> dropped;
  for (uint64 row = 0; row < count; ++row) {
    dropped.push_back({DatumGetObjectId(sql.value(row, 0).value), sql.text(row, 1)});
  }
  sql.close();
  return dropped;
}

}  // namespace

ZIPPER_FUNCTION(zipper_before_change) {
  Node* command = command_of(fcinfo);
  if (IsA(command, DropStmt)) {
    const auto& drop = *reinterpret_cast<DropStmt*>(command);
    (drop.removeType == OBJECT_SCHEMA ? before_drop_schemas : before_drop_tables)(drop);
  }
  if (IsA(command, RenameStmt)) before_rename(*reinterpret_cast<RenameStmt*>(command));
  if (IsA(command, AlterTableStmt)) before_change_of_owner(*reinterpret_cast<AlterTableStmt*>(command));
  if (IsA(command, AlterObjectSchemaStmt)) {
    const auto& move = *reinterpret_cast<AlterObjectSchemaStmt*>(command);
    before_alter(move.relation, psprintf("SET SCHEMA %s", quote_identifier(move.newschema)));
  }
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_after_change) {
  Node* command = command_of(fcinfo);
  if (IsA(command, RenameStmt)) after_rename(*reinterpret_cast<RenameStmt*>(command));
  if (IsA(command, AlterTableStmt)) after_alter(*reinterpret_cast<AlterTableStmt*>(command));
  if (IsA(command, CreateStmt) || IsA(command, CreateForeignTableStmt))
    after_create(*reinterpret_cast<CreateStmt*>(command));
  if (IsA(command, CreateSchemaStmt)) after_create_schema(*reinterpret_cast<CreateSchemaStmt*>(command));
  PG_RETURN_VOID();
}

// Columns and tables also go by a cascade from their type, schema or owner.
ZIPPER_FUNCTION(zipper_after_drop) {
  const bool is_alter_table = IsA(command_of(fcinfo), AlterTableStmt);
  const Vector<Dropped> all = list_dropped(R"(
      SELECT objid, CASE WHEN objsubid > 0 THEN address_names[3] END FROM pg_event_trigger_dropped_objects()
      WHERE object_type = 'table column' OR object_type = 'table'
        AND (EXISTS (SELECT FROM zipper_internal.loads WHERE relation = objid)
             OR EXISTS (SELECT FROM zipper_internal.evidence WHERE relation = objid)))");
  for (const Dropped& dropped : all) {
    if (dropped.column == nullptr) {
      forget_records(dropped.relation);
    } else {
      after_drop_column(dropped.relation, dropped.column);
    }
  }
  // Only now do the settings of a history that lost a column by the same cascade fit it again.
  for (const Dropped& dropped : all) {
    if (dropped.column != nullptr && get_rel_name(dropped.relation) != nullptr) {
      after_drop_followed_column(dropped.relation, dropped.column, is_alter_table);
    }
  }
  // A history takes along only the trigger that names it.
  for (const Dropped& source : list_dropped(R"(
      SELECT c.oid, NULL
      FROM pg_event_trigger_dropped_objects() d JOIN pg_class c ON c.relname = d.address_names[2]::name
        JOIN pg_namespace n ON n.oid = c.relnamespace
      WHERE d.object_type = 'trigger' AND d.address_names[3] = 'zipper_follow' AND NOT d.original
        AND d.address_names[1] = CASE n.oid WHEN pg_my_temp_schema() THEN 'pg_temp' ELSE n.nspname END
        AND NOT c.relispartition)")) {
    unlink(source.relation, InvalidOid);
  }
  PG_RETURN_VOID();
}
