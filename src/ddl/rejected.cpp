#include "ddl/rejected.h"

#include "amend/rejected.h"
#include "ddl/command.h"

extern "C" {
#include <parser/parse_expr.h>
}

namespace zipper {
namespace {

// The command itself refuses anyone but the owner, who alone should get to lock the tables.
Oid rejected_of(Oid relation) {
  return OidIsValid(relation) && compat::owns_relation(relation, GetUserId()) ? find_rejected(relation) : InvalidOid;
}

void before_rename(Oid relation, const RenameStmt& rename) {
  const bool of_column = rename.renameType == OBJECT_COLUMN || rename.renameType == OBJECT_ATTRIBUTE;
  const Oid rejected = of_column || rename.renameType == OBJECT_TABLE ? rejected_of(relation) : InvalidOid;
  if (!OidIsValid(rejected)) return;
  if (!of_column) {
    if (strcmp(get_rel_name(rejected), makeObjectName(rename.newname, nullptr, "rejected")) == 0) return;
    const char* name = ChooseRelationName(rename.newname, nullptr, "rejected", get_rel_namespace(rejected), false);
    try_to_alter_rejected(rejected, psprintf("RENAME TO %s", quote_identifier(name)));
  } else if (get_attnum(rejected, rename.subname) > 0 && strcmp(rename.subname, rename.newname) != 0) {
    if (get_attnum(rejected, rename.newname) > 0) move_column_aside(rejected, rename.newname);
    try_to_alter_rejected(
        rejected, psprintf("RENAME %s TO %s", quote_identifier(rename.subname), quote_identifier(rename.newname)));
  }
}

const char* using_sql(const Table& table, const Node* clause) {
  ParseState* parser = parser_over(table.oid);
  Node* value = transformExpr(parser, static_cast<Node*>(copyObjectImpl(clause)), EXPR_KIND_ALTER_COL_TRANSFORM);
  return deparse_expression(value, deparse_context_for(table.name, table.oid), false, false);
}

Retyping retyping_of(const Table& table, const AlterTableCmd& command) {
  const auto& definition = *reinterpret_cast<const ColumnDef*>(command.def);
  FormData_pg_attribute column{};
  typenameTypeIdAndMod(nullptr, definition.typeName, &column.atttypid, &column.atttypmod);
  column.attcollation = GetColumnDefCollation(nullptr, const_cast<ColumnDef*>(&definition), column.atttypid);
  column.atttypid = getBaseTypeAndTypmod(column.atttypid, &column.atttypmod);
  return {
      command.name, column_type(column),
      definition.raw_default != nullptr ? using_sql(table, definition.raw_default) : quote_identifier(command.name)};
}

void before_alter(Oid relation, const AlterTableStmt& alter) {
  Vector<const AlterTableCmd*> retypes;
  const RoleSpec* owner = nullptr;
  for (const ListCell& cell : cells(alter.cmds)) {
    const auto* command = static_cast<AlterTableCmd*>(cell.ptr_value);
    if (command->subtype == AT_AlterColumnType) retypes.push_back(command);
    if (command->subtype == AT_ChangeOwner) owner = command->newowner;
  }
  const Oid rejected = owner != nullptr || !retypes.empty() ? rejected_of(relation) : InvalidOid;
  if (!OidIsValid(rejected)) return;
  if (!retypes.empty()) {
    const Table& table = require_table(relation, AccessExclusiveLock);
    Vector<Retyping> retypings;
    for (const AlterTableCmd* command : retypes) {
      if (table.find_column(command->name) != nullptr) retypings.push_back(retyping_of(table, *command));
    }
    retype_rejected(table, rejected, retypings);
  }
  // With the caller's right to give tables to that role.
  if (owner != nullptr) {
    run_sql(
        psprintf("ALTER TABLE %s OWNER TO %s", qualified_name(rejected), quote_identifier(get_rolespec_name(owner))));
  }
}

bool changes_row_security(const AlterTableStmt& alter) {
  return std::ranges::any_of(cells(alter.cmds), [](const ListCell& cell) {
    const AlterTableType type = static_cast<AlterTableCmd*>(cell.ptr_value)->subtype;
    return type == AT_EnableRowSecurity || type == AT_ForceRowSecurity || type == AT_DisableRowSecurity;
  });
}

}  // namespace

void before_rejected_change(Node* command) {
  if (const auto* rename = command_as<RenameStmt>(command, T_RenameStmt)) {
    for (const Oid relation : tables_changed_with(rename->relation)) before_rename(relation, *rename);
  }
  if (const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt)) {
    for (const Oid relation : tables_changed_with(alter->relation)) before_alter(relation, *alter);
  }
  const auto* move = command_as<AlterObjectSchemaStmt>(command, T_AlterObjectSchemaStmt);
  if (const Oid rejected = move != nullptr ? rejected_of(relation_named(move->relation)) : InvalidOid;
      OidIsValid(rejected))
    try_to_alter_rejected(rejected, psprintf("SET SCHEMA %s", quote_identifier(move->newschema)));
}

void after_rejected_drop(const Dropped& dropped) {
  const Oid rejected = dropped.column != nullptr ? find_rejected(dropped.relation) : InvalidOid;
  if (OidIsValid(rejected) && get_attnum(rejected, dropped.column) > 0 &&
      !try_to_alter_rejected(rejected, psprintf("DROP %s", quote_identifier(dropped.column)))) {
    move_column_aside(rejected, dropped.column);
  }
}

void after_rejected_change(Node* command) {
  const auto* grant = command_as<GrantStmt>(command, T_GrantStmt);
  const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt);
  if ((grant != nullptr && grant->objtype == OBJECT_TABLE) || (alter != nullptr && changes_row_security(*alter)))
    restrict_all_rejected();
}

}  // namespace zipper
