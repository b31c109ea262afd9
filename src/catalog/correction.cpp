#include "catalog/correction.h"

#include "pg/sql.h"

namespace zipper {
namespace {

const char* why_not_correctable(const Column& column) {
  if (column.kind == ColumnKind::kKey) return "It is part of the key.";
  if (column.kind == ColumnKind::kPeriod) return "It holds the period, which from_date and to_date give.";
  if (column.kind == ColumnKind::kOverwritten) return "It has one value in all versions, which an UPDATE sets.";
  if (column.kind == ColumnKind::kSequence) return "It is part of the table's sequence.";
  return "Its values are generated.";
}

const Column& correctable_column(const Table& table, const char* name) {
  const Column* column = table.find_column(name);
  if (column == nullptr) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
            errmsg("column \"%s\" of relation \"%s\" does not exist", name, table.name));
  }
  if (!is_correctable(*column)) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("cannot correct column \"%s\" of table \"%s\"", name, table.name),
            errdetail("%s", why_not_correctable(*column)));
  }
  return *column;
}

Vector<Column> columns_named_in(const Table& table, Jsonb* object) {
  if (!JB_ROOT_IS_OBJECT(object) || JB_ROOT_COUNT(object) == 0) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("changes must be a JSON object that names at least one column"),
            errhint("To delete the period, pass NULL."));
  }
  Vector<Column> columns;
  JsonbIterator* iterator = JsonbIteratorInit(&object->root);
  JsonbValue item;
  while (const JsonbIteratorToken token = JsonbIteratorNext(&iterator, &item, true)) {
    if (token != WJB_KEY) continue;
    columns.push_back(correctable_column(table, pnstrdup(item.val.string.val, item.val.string.len)));
  }
  return columns;
}

}  // namespace

Row Correction::applied_to(const Table& table, Row row) const {
  if (same_values(columns, row, values)) return row;
  const Row corrected = table.copy(row);
  copy_values(columns, values, corrected);
  return corrected;
}

Correction Correction::clone(const Table& table) const {
  Correction result{{}, table.clone(values)};
  for (const Column& column : columns) result.columns.push_back(column);
  return result;
}

Datum Correction::pack_into(const Table& table, Row row) const {
  char* flags = make_array<char>(table.width());
  for (const Column& column : columns) flags[column.index] = 1;
  copy_values(columns, values, row);
  return PointerGetDatum(cstring_to_text_with_len(flags, table.width()));
}

const Correction* Correction::unpack(const Table& table, Row row, NullableDatum columns) {
  if (columns.isnull) return nullptr;
  const char* flags = VARDATA_ANY(DatumGetByteaPP(columns.value));
  auto* changes = make<Correction>(Correction{{}, row});
  for (const Column& column : table.columns) {
    if (flags[column.index] != 0) changes->columns.push_back(column);
  }
  return changes;
}

Correction parse_correction(const Table& table, Datum json) {
  const Vector<Column> columns = columns_named_in(table, DatumGetJsonbP(json));
  const Row values = make_row(table.width());
  Sql sql;
  const char* definitions = join_sql(columns, ", ", [&](const Column& column) {
    return psprintf("%s %s", quote_identifier(column.name), column_type(table.attribute(column.index)));
  });
  sql.run(psprintf("SELECT * FROM jsonb_to_record($1) AS changes (%s)", definitions), {{JSONBOID, json}});
  int position = 0;
  for (const Column& column : columns) values.set(column.index, sql.value(0, position++));
  const Row kept = table.clone(values);
  sql.close();
  return {columns, kept};
}

}  // namespace zipper
