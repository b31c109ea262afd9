#include "read/key_sql.h"

namespace zipper {
namespace {

const char* value_sql(const char* alias, const KeyColumn& column) {
  return psprintf("%s::%s", column_sql(alias, column.name), type_sql(column.base_type));
}

const char* equal_sql(const KeyColumn& column, const char* left, const char* right) {
  StringInfoData clause;
  initStringInfo(&clause);
  generate_operator_clause(&clause, left, column.base_type, column.operators->eq_opr, right, column.base_type);
  return clause.data;
}

}  // namespace

const char* same_key_sql(const Table& table, const char* left, const char* right) {
  return join_sql(table.key.columns(), " AND ", [&](const KeyColumn& column) {
    return equal_sql(column, value_sql(left, column), value_sql(right, column));
  });
}

const char* has_key_sql(const Table& table, const char* alias, Row key, Vector<Parameter>& parameters) {
  return join_sql(table.key.columns(), " AND ", [&](const KeyColumn& column) {
    parameters.push_back({column.base_type, key.values[column.index]});
    return equal_sql(column, value_sql(alias, column), psprintf("$%zu", parameters.size()));
  });
}

const char* whole_row_sql(const Table& table, const char* alias) {
  return join_sql(table.columns, ", ", [&](const Column& column) {
    return column.kind == ColumnKind::kDropped ? "NULL" : column_sql(alias, column.name);
  });
}

const char* type_sql(Oid type) {
  return format_type_extended(type, -1, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY);
}

}  // namespace zipper
