#include "read/uncovered.h"

#include "catalog/query.h"
#include "catalog/row_json.h"
#include "read/key_sql.h"
#include "read/ranges.h"

namespace zipper {
namespace {

const FormData_pg_attribute& attribute_named(const Table& table, const char* name) {
  Relation relation = relation_open(table.oid, NoLock);
  const int index = require_column(relation, name);
  relation_close(relation, NoLock);
  return table.attribute(index);
}

// As for a foreign key: by the equality of the parent's key, directly or after an implicit cast, and in its collation.
const char* refers_sql(const FormData_pg_attribute& column, const KeyColumn& key, const char* key_sql) {
  Oid type = getBaseType(column.atttypid);
  Oid equals =
      get_opfamily_member(key.operators->btree_opf, key.operators->btree_opintype, type, BTEqualStrategyNumber);
  const char* value = psprintf("%s::%s", column_sql("c", NameStr(column.attname)), type_sql(type));
  if (!OidIsValid(equals)) {
    if (!can_coerce_type(1, &type, &key.base_type, COERCION_IMPLICIT)) {
      ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
              errmsg("column \"%s\" cannot be compared with key column \"%s\"", NameStr(column.attname), key.name),
              errdetail("They are %s and %s.", format_type_be(type), format_type_be(key.base_type)));
    }
    equals = key.operators->eq_opr;
    type = key.base_type;
    value = psprintf("%s::%s", value, type_sql(type));
  }
  if (OidIsValid(key.collation) && key.collation != column.attcollation) {
    const int level = use_portable_output();
    value = psprintf("(%s COLLATE %s)", value, generate_collation_name(key.collation));
    restore_settings(level);
  }
  StringInfoData clause;
  initStringInfo(&clause);
  generate_operator_clause(&clause, psprintf("%s::%s", key_sql, type_sql(key.base_type)), key.base_type, equals, value,
                           type);
  return clause.data;
}

}  // namespace

// One pass over each table. Each has a subquery that reads its periods, as Citus may have to copy the rows for the
// join.
void list_uncovered(const Table& child, const Names& columns, const Table& parent, const ResultRows& result) {
  const std::span<const KeyColumn> key = parent.key.columns();
  if (columns.size() != key.size()) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("columns must name one column for each in the key of table \"%s\"", parent.name),
            errdetail("Its key is (%s).", join_names(parent.settings.key)));
  }
  Names aliases;
  Names references;
  for (std::size_t index = 0; index < key.size(); ++index) {
    aliases.push_back(psprintf("key%zu", index));
    references.push_back(
        refers_sql(attribute_named(child, columns[index]), key[index], column_sql("p", aliases.back())));
  }
  const auto of_child = [](const char* column) { return column_sql("c", column); };
  Names child_key;
  for (const char* column : child.settings.key) child_key.push_back(of_child(column));
  Names read;
  for (const Column& column : child.columns) {
    if (column.kind == ColumnKind::kKey || has_name(columns, column.name)) read.push_back(column.name);
  }
  const char* statement = psprintf(
      R"(SELECT %1$s, gap.during
         FROM (SELECT %11$s, %8$s AS "zipper period" FROM %2$s c) c
              LEFT JOIN (SELECT %3$s, range_agg(%4$s) FROM %5$s t GROUP BY %3$s) p (%6$s, held) ON %7$s,
              unnest(tstzmultirange(c."zipper period") - coalesce(p.held, '{}')) gap (during)
         WHERE num_nulls(%9$s) = 0 AND (p.held @> c."zipper period") IS NOT TRUE
         ORDER BY %10$s, gap.during)",
      key_json_sql(child, child_key), qualified_name(child.oid),
      join_sql(parent.settings.key, ", ", [](const char* name) { return column_sql("t", name); }),
      period_sql(parent, "t"), qualified_name(parent.oid), join_names(aliases),
      join_sql(references, " AND ", [](const char* reference) { return reference; }), period_sql(child, "c"),
      join_sql(columns, ", ", of_child), join_sql(child.settings.key, ", ", of_child), join_names(read));
  read_rows(statement, {}, [&](Row row) { result.add({row.get(0), row.get(1)}); });
}

}  // namespace zipper
