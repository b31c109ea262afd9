#include "ddl/distributed.h"

#include "catalog/citus.h"
#include "citus/coordinator.h"
#include "citus/records.h"
#include "records/origin.h"
#include "track/loaders.h"

namespace zipper {
namespace {

// False where Citus only repeats a command on another node's copy of the table.
bool is_first_node() {
  return !has_citus() ||
         (!serves_another_node() && strcmp(GetConfigOption("citus.enable_ddl_propagation", false, false), "on") == 0);
}

// nullptr unless the relation has a <table>_records. Keeps no lock, as the command has yet to take its stronger one.
const Table* table_with_records(Oid relation) {
  const Table* table = OidIsValid(records_table(relation)) ? peek_table(relation) : nullptr;
  return table != nullptr && table->settings.distributed ? table : nullptr;
}

// A restore makes the trigger that has the settings last, and alters each of the two tables by itself until then.
void alter_records(const RangeVar* name, const char* action) {
  const Table* table = table_with_records(own_relation_named(name));
  if (table != nullptr) run_sql(psprintf("ALTER TABLE %s %s", qualified_name(records_table(table->oid)), action));
}

void before_column_change(const RangeVar* name) {
  const Table* table = table_with_records(own_relation_named(name));
  if (table != nullptr && is_distributed(*table)) announce_alteration(*table);
}

void before_alter(const AlterTableStmt& alter) {
  const Oid relation = own_relation_named(alter.relation);
  for (const ListCell& cell : cells(OidIsValid(records_table(relation)) ? alter.cmds : NIL)) {
    const auto& command = *static_cast<AlterTableCmd*>(cell.ptr_value);
    const AlterTableType type = command.subtype;
    if (type == AT_SetUnLogged && is_citus_table(relation)) {
      refuse_on_distributed(relation, "SET UNLOGGED", "A crash of one worker would leave a part of the history.");
    }
    if (type == AT_AddColumn || type == AT_DropColumn || type == AT_AlterColumnType || type == AT_SetUnLogged)
      before_column_change(alter.relation);
    if (type == AT_ChangeOwner) {
      alter_records(alter.relation, psprintf("OWNER TO %s", quote_identifier(get_rolespec_name(command.newowner))));
    }
  }
}

// undistribute_table and its like copy the rows to a table whose name ends in a hash of this one's, and drop this one.
Oid successor_of(Oid relation) {
  const char* name = get_rel_name(relation);
  const uint32 hash = hash_bytes(reinterpret_cast<const unsigned char*>(name), static_cast<int>(strlen(name)));
  Sql sql;
  const bool found = sql.run("SELECT oid FROM pg_class WHERE relnamespace = $1 AND relkind = 'r' AND relname ~ $2",
                             {oid_parameter(get_rel_namespace(relation)), text_parameter(psprintf("_%u$", hash))}) > 0;
  const Oid successor = found ? DatumGetObjectId(sql.value(0, 0).value) : InvalidOid;
  sql.close();
  return successor;
}

// If the DROP of the table fails, this goes with its transaction.
void before_drop(Oid relation, std::span<const Oid> dropped) {
  const Oid records = records_table(relation);
  if (!OidIsValid(records) || std::ranges::count(dropped, records) > 0 || !compat::owns_relation(records, GetUserId()))
    return;
  const Oid successor = is_citus_table(relation) ? successor_of(relation) : InvalidOid;
  if (OidIsValid(successor)) return pass_records_on(relation, successor);
  run_sql(psprintf("DROP TABLE %s", qualified_name(records)));
}

const CreateTrigStmt* as_settings_trigger(Node* command) {
  const auto* trigger = command_as<CreateTrigStmt>(command, T_CreateTrigStmt);
  return trigger != nullptr && strcmp(strVal(llast(trigger->funcname)), "begin_statement") == 0 ? trigger : nullptr;
}

}  // namespace

void before_distributed_change(Node* command) {
  if (!is_first_node()) return;
  const Vector<Oid> dropped = tables_to_drop(command);
  for (const Oid relation : dropped) before_drop(relation, dropped);
  if (const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt)) before_alter(*alter);
  const auto* rename = command_as<RenameStmt>(command, T_RenameStmt);
  if (rename != nullptr && rename->renameType == OBJECT_COLUMN) before_column_change(rename->relation);
  if (rename != nullptr && rename->renameType == OBJECT_TABLE) {
    alter_records(rename->relation, psprintf("RENAME TO %s", quote_identifier(records_name(rename->newname))));
  }
  if (const auto* move = command_as<AlterObjectSchemaStmt>(command, T_AlterObjectSchemaStmt)) {
    alter_records(move->relation, psprintf("SET SCHEMA %s", quote_identifier(move->newschema)));
  }
  // New settings, which Citus passes on to the shards.
  const CreateTrigStmt* trigger = as_settings_trigger(command);
  if (trigger != nullptr && trigger->replace && is_citus_table(own_relation_named(trigger->relation))) {
    set_for_transaction("citus.enable_unsafe_triggers", "on");
  }
}

void after_distributed_change(Node* command) {
  if (!is_first_node()) return;
  const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt);
  const auto* rename = command_as<RenameStmt>(command, T_RenameStmt);
  if (alter != nullptr || rename != nullptr) {
    const Oid relation = relation_named(alter != nullptr ? alter->relation : rename->relation);
    if (const Table* table = is_citus_table(relation) ? table_with_records(relation) : nullptr) keep_serials(*table);
  }
  const CreateTrigStmt* trigger = as_settings_trigger(command);
  const Oid relation = trigger != nullptr && !trigger->replace ? relation_named(trigger->relation) : InvalidOid;
  const Table* table = is_citus_table(relation) ? nullptr : table_with_records(relation);
  if (table == nullptr) return;
  // undistribute_table makes this trigger last.
  if (is_citus_table(records_table(relation))) return end_distribution(relation);
  // A restore may have more to do to <table>_records, so the records wait for the table's first use.
  add_loaders(*table);
}

}  // namespace zipper
