#include "ddl/distributed.h"

#include "catalog/citus.h"
#include "citus/cluster.h"
#include "records/home.h"

namespace zipper {
namespace {

// False where Citus only repeats a command on another node's copy of the shell.
bool is_first_node() { return strcmp(GetConfigOption("citus.enable_ddl_propagation", false, false), "on") == 0; }

// Keeps no lock, as the command has yet to take its stronger one.
bool is_shell(Oid relation) {
  Relation opened = is_citus_table(relation) ? try_relation_open(relation, AccessShareLock) : nullptr;
  if (opened == nullptr) return false;
  const std::optional<Settings> settings = read_settings(opened);
  relation_close(opened, AccessShareLock);
  return settings && settings->distributed;
}

void alter_evidence(Oid relation, const char* action) {
  const Oid evidence = is_shell(relation) ? evidence_table(relation) : InvalidOid;
  if (OidIsValid(evidence)) run_sql(psprintf("ALTER TABLE %s %s", qualified_name(evidence), action));
}

void before_alter(const AlterTableStmt& alter) {
  const Oid relation = own_relation_named(alter.relation);
  for (const ListCell& cell : cells(is_shell(relation) ? alter.cmds : NIL)) {
    const auto& command = *static_cast<AlterTableCmd*>(cell.ptr_value);
    if (command.subtype == AT_SetUnLogged) {
      refuse_on_distributed(relation, "SET UNLOGGED", "A crash of one worker would leave a part of the history.");
    }
    if (command.subtype != AT_ChangeOwner) continue;
    alter_evidence(relation, psprintf("OWNER TO %s", quote_identifier(get_rolespec_name(command.newowner))));
  }
}

// undistribute_table and its like copy the rows to a table whose name ends in a hash of this one's, and drop this one.
bool is_being_replaced(Oid relation) {
  const char* name = get_rel_name(relation);
  const uint32 hash = hash_bytes(reinterpret_cast<const unsigned char*>(name), static_cast<int>(strlen(name)));
  Sql sql;
  const bool found = sql.run("SELECT FROM pg_class WHERE relnamespace = $1 AND relkind = 'r' AND relname ~ $2",
                             {oid_parameter(get_rel_namespace(relation)), text_parameter(psprintf("_%u$", hash))}) > 0;
  sql.close();
  return found;
}

// If the DROP of the table fails, this goes with its transaction.
void drop_evidence(Oid relation) {
  const Oid evidence = is_shell(relation) ? evidence_table(relation) : InvalidOid;
  if (!OidIsValid(evidence) || !compat::owns_relation(evidence, GetUserId()) || is_being_replaced(relation)) return;
  run_sql(psprintf("DROP TABLE %s", qualified_name(evidence)));
}

const CreateTrigStmt* as_settings_trigger(Node* command) {
  const auto* trigger = command_as<CreateTrigStmt>(command, T_CreateTrigStmt);
  return trigger != nullptr && strcmp(strVal(llast(trigger->funcname)), "begin_statement") == 0 ? trigger : nullptr;
}

}  // namespace

void before_distributed_change(Node* command) {
  if (!has_citus() || !is_first_node()) return;
  const Vector<Oid> dropped = tables_to_drop(command);
  for (const Oid relation : dropped) {
    if (std::ranges::count(dropped, evidence_table(relation)) == 0) drop_evidence(relation);
  }
  if (const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt)) before_alter(*alter);
  const auto* rename = command_as<RenameStmt>(command, T_RenameStmt);
  if (rename != nullptr && rename->renameType == OBJECT_TABLE) {
    alter_evidence(
        own_relation_named(rename->relation),
        psprintf("RENAME TO %s", quote_identifier(makeObjectName(rename->newname, nullptr, kRecordsSuffix))));
  }
  if (const auto* move = command_as<AlterObjectSchemaStmt>(command, T_AlterObjectSchemaStmt)) {
    alter_evidence(own_relation_named(move->relation), psprintf("SET SCHEMA %s", quote_identifier(move->newschema)));
  }
  // New settings, which Citus passes on to the shards.
  const CreateTrigStmt* trigger = as_settings_trigger(command);
  if (trigger != nullptr && trigger->replace && is_shell(own_relation_named(trigger->relation))) {
    set_for_transaction("citus.enable_unsafe_triggers", "on");
  }
}

}  // namespace zipper
