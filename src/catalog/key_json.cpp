#include "catalog/key_json.h"

namespace zipper {
namespace {

[[noreturn]] void refuse_key(const Table& table) {
  ereport(
      ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
      errmsg("key must be a JSON object with a value for each key column of table \"%s\", and no other", table.name),
      errhint("The key is %s.", join_names(table.settings.key)));
}

TupleDesc describe_key(std::span<const KeyColumn> key) {
  TupleDesc descriptor = CreateTemplateTupleDesc(static_cast<int>(key.size()));
  AttrNumber position = 0;
  for (const KeyColumn& column : key) TupleDescInitEntry(descriptor, ++position, column.name, column.base_type, -1, 0);
  return BlessTupleDesc(descriptor);
}

}  // namespace

Row parse_key(const Table& table, Datum json) {
  const Jsonb* object = DatumGetJsonbP(json);
  if (!JB_ROOT_IS_OBJECT(object) || JB_ROOT_COUNT(object) != table.key.columns().size()) refuse_key(table);
  // Without a length or scale, so that no value is cut or rounded into another key.
  const char* columns = join_sql(table.key.columns(), ", ", [](const KeyColumn& column) {
    return psprintf("%s %s", quote_identifier(column.name),
                    format_type_extended(column.base_type, -1, FORMAT_TYPE_TYPEMOD_GIVEN | FORMAT_TYPE_FORCE_QUALIFY));
  });
  Sql sql;
  sql.run(psprintf("SELECT * FROM jsonb_to_record($1) AS key (%s)", columns), {{JSONBOID, json}});
  const Row key = make_row(table.width());
  int position = 0;
  for (const KeyColumn& column : table.key.columns()) key.set(column.index, sql.value(0, position++));
  if (table.key.null_column(key) != nullptr) refuse_key(table);
  const Row kept = table.clone(key);
  sql.close();
  return kept;
}

KeyJson::KeyJson(const Table& table) : key_(table.key.columns()), json_(describe_key(key_)) {}

Datum KeyJson::of(Row row) const {
  const Row key = make_row(static_cast<int>(key_.size()));
  for (int position = 0; position < std::ssize(key_); ++position) key.set(position, row.get(key_[position].index));
  return json_.of(key).value;
}

}  // namespace zipper
