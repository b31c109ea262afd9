#include "amend/rejected.h"

#include "read/query.h"

namespace zipper {
namespace {

constexpr std::size_t kBatchBytes = std::size_t{1} << 20;

Oid find_rejected(const Table& table) {
  return get_relname_relid(name_beside(table.oid, "rejected"), get_rel_namespace(table.oid));
}

// Another role's namesake must not be handed the rows, nor run its triggers with the owner's rights.
bool belongs_to(const Table& table, Oid rejected) {
  return get_rel_relkind(rejected) == RELKIND_RELATION && relation_owner(rejected) == relation_owner(table.oid);
}

Oid prepare(const Table& table) {
  const char* name = name_beside(table.oid, "rejected");
  if (!OidIsValid(find_rejected(table))) {
    run_sql(
        psprintf("CREATE TABLE %s AS TABLE %s WITH NO DATA", in_schema_of(table.oid, name), qualified_name(table.oid)),
        relation_owner(table.oid));
  }
  const Oid rejected = find_rejected(table);
  if (!belongs_to(table, rejected)) {
    ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
            errmsg("\"%s\" exists, and is not a table of the same owner as \"%s\"", name, table.name),
            errhint("Rename it: repair keeps the rows that it takes out under that name."));
  }
  for (const Column& column : table.columns) {
    if (column.kind == ColumnKind::kDropped || get_attnum(rejected, column.name) > 0) continue;
    alter_table(rejected,
                psprintf("ADD %s %s", quote_identifier(column.name), column_type(table.attribute(column.index))));
  }
  return rejected;
}

}  // namespace

void Rejected::add(Row row) {
  const Datum copy = in_context(copies_, [&] {
    HeapTuple tuple = heap_form_tuple(table_.descriptor, row.values, row.nulls);
    return heap_copy_tuple_as_datum(tuple, table_.descriptor);
  });
  rows_.push_back(copy);
  bytes_ += VARSIZE(DatumGetPointer(copy));
  if (bytes_ >= kBatchBytes) flush();
}

void Rejected::flush() {
  if (rows_.empty()) return;
  in_scratch(copies_, [&] {
    Names columns;
    for (const Column& column : table_.columns) {
      if (column.kind != ColumnKind::kDropped) columns.push_back(column.name);
    }
    const Oid type = table_.descriptor->tdtypeid;
    const ArrayType* rows =
        construct_array(rows_.data(), static_cast<int>(rows_.size()), type, -1, false, TYPALIGN_DOUBLE);
    const char* into = qualified_name(prepare(table_));
    Sql sql(relation_owner(table_.oid));
    sql.run(psprintf("INSERT INTO %s (%s) SELECT * FROM unnest($1)", into, join_names(columns)),
            {{get_array_type(type), PointerGetDatum(rows)}});
    sql.close();
  });
  rows_.clear();
  bytes_ = 0;
}

void erase_rejected(const Table& table, Row key) {
  const Oid rejected = find_rejected(table);
  if (!OidIsValid(rejected) || !belongs_to(table, rejected)) return;
  StringInfoData statement;
  initStringInfo(&statement);
  appendStringInfo(&statement, "DELETE FROM %s WHERE true", qualified_name(rejected));
  Vector<Parameter> values;
  for (const KeyColumn& column : table.key.columns()) {
    values.push_back({column.base_type, key.values[column.index]});
    appendStringInfoString(&statement, " AND ");
    // The cast is for a key whose type has changed since the repair.
    const char* type =
        format_type_extended(column.base_type, -1, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY);
    generate_operator_clause(&statement, psprintf("%s::%s", quote_identifier(column.name), type), column.base_type,
                             column.operators->eq_opr, psprintf("$%zu", values.size()), column.base_type);
  }
  Sql sql(relation_owner(table.oid));
  sql.run(statement.data, values);
  sql.close();
}

}  // namespace zipper
