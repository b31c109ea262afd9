#include "ddl/command.h"

#include "pg/select_oids.h"

namespace zipper {

Vector<Dropped> list_dropped(const char* query) {
  Sql sql;
  const uint64 count = sql.run(query);
  Vector<Dropped> dropped;
  for (uint64 row = 0; row < count; ++row) {
    dropped.push_back({DatumGetObjectId(sql.value(row, 0).value), sql.text(row, 1)});
  }
  sql.close();
  return dropped;
}

Oid own_relation_named(const RangeVar* name) {
  const Oid relation = relation_named(name);
  return OidIsValid(relation) && compat::owns_relation(relation, GetUserId()) ? relation : InvalidOid;
}

Oid partition_of(const AlterTableCmd& command) {
  return relation_named(reinterpret_cast<PartitionCmd*>(command.def)->name);
}

Vector<Oid> tables_changed_with(const RangeVar* name) {
  Vector<Oid> tables;
  const Oid relation = relation_named(name);
  if (!OidIsValid(relation)) return tables;
  if (get_rel_relkind(relation) != RELKIND_COMPOSITE_TYPE) {
    tables.push_back(relation);
    return tables;
  }
  return select_oids("SELECT oid FROM pg_class WHERE reloftype = $1", {oid_parameter(get_rel_type_id(relation))});
}

Vector<Oid> tables_to_drop(Node* command) {
  Vector<Oid> tables;
  const auto* drop = command_as<DropStmt>(command, T_DropStmt);
  for (const ListCell& name : cells(drop != nullptr && drop->removeType == OBJECT_TABLE ? drop->objects : NIL)) {
    const Oid relation = own_relation_named(makeRangeVarFromNameList(static_cast<List*>(name.ptr_value)));
    if (OidIsValid(relation)) tables.push_back(relation);
  }
  return tables;
}

// The parts of CREATE SCHEMA fire no event of their own.
Vector<const CreateStmt*> tables_created_by(Node* command) {
  const auto* schema = command_as<CreateSchemaStmt>(command, T_CreateSchemaStmt);
  Vector<const CreateStmt*> tables;
  for (const ListCell& part : cells(schema != nullptr ? schema->schemaElts : lappend(NIL, command))) {
    if (IsA(part.ptr_value, CreateStmt) || IsA(part.ptr_value, CreateForeignTableStmt))
      tables.push_back(static_cast<CreateStmt*>(part.ptr_value));
  }
  return tables;
}

Vector<Oid> parents_of_created(Node* command) {
  Vector<Oid> parents;
  for (const CreateStmt* create : tables_created_by(command)) {
    for (const ListCell& name : cells(create->inhRelations)) {
      // IF NOT EXISTS gets here without any check.
      const Oid parent = own_relation_named(static_cast<RangeVar*>(name.ptr_value));
      if (OidIsValid(parent)) parents.push_back(parent);
    }
  }
  return parents;
}

ParseState* parser_over(Oid relation) {
  ParseState* parser = make_parsestate(nullptr);
  Relation opened = table_open(relation, NoLock);
  addNSItemToQuery(parser, addRangeTableEntryForRelation(parser, opened, AccessShareLock, nullptr, false, true), false,
                   true, true);
  table_close(opened, NoLock);
  return parser;
}

}  // namespace zipper
