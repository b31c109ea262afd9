// A query finds the versions, so that the caller's rights and row security apply. They are paired here, as planning a
// join would take several times as long as reading them.
#include "read/history.h"

#include "catalog/query.h"
#include "catalog/row_json.h"
#include "read/key_sql.h"

namespace zipper {
namespace {

struct Version {
  Row row{};
  Period period{};
  NullableDatum json = kNull;
};

NullableDatum changed_columns(const Table& table, Row before, Row after) {
  Vector<Datum> names;
  for (const Column& column : table.compared) {
    if (!column.same(before, after)) names.push_back(CStringGetTextDatum(column.name));
  }
  return names.empty() ? kNull : not_null(array_parameter(TEXTOID, names).value);
}

// One of the two versions may be missing.
void report(const Table& table, const Version& went, const Version& came, const ResultRows& result) {
  const bool is_update = went.row && came.row;
  const NullableDatum columns = is_update ? changed_columns(table, went.row, came.row) : kNull;
  if (is_update && columns.isnull) return;
  const auto signature = [&](std::size_t opened, std::size_t closed) {
    if (table.audit.empty()) return kNull;
    return came.row ? came.row.get(table.audit[opened].index) : went.row.get(table.audit[closed].index);
  };
  const char* change = came.row ? "insert" : "delete";
  const TimestampTz at = table.calendar.to_result(came.row ? came.period.start : went.period.end);
  result.add({not_null(TimestampTzGetDatum(at)), text_value(is_update ? "update" : change), columns, went.json,
              came.json, signature(0, 2), signature(1, 3)});
}

// From the columns of t.*, which leaves out the dropped ones, and the row as JSON.
Version keep(const Table& table, Row selected) {
  const Row row = make_row(table.width());
  int position = 0;
  for (const Column& column : table.columns) {
    if (column.kind != ColumnKind::kDropped) row.set(column.index, selected.get(position++));
  }
  return {table.clone(row), table.period(row), not_null(datumCopy(selected.values[position], false, -1))};
}

}  // namespace

void list_history(const Table& table, Row key, const ResultRows& result) {
  Vector<Parameter> parameters;
  const char* statement =
      psprintf("SELECT t.*, %s FROM %s t WHERE %s ORDER BY %s", row_json_sql(table, "t"), qualified_name(table.oid),
               has_key_sql(table, "t", key, parameters), column_sql("t", table.settings.end_column));
  MemoryContext of_last = make_context();
  MemoryContext of_next = make_context();
  Version last;
  read_rows(statement, parameters, [&](Row selected) {
    MemoryContextReset(of_next);
    const Version next = in_context(of_next, [&] { return keep(table, selected); });
    if (next.period.is_empty()) return;
    const bool meets = last.row && last.period.end == next.period.start;
    if (last.row && !meets && !last.period.is_open()) report(table, last, {}, result);
    report(table, meets ? last : Version{}, next, result);
    last = next;
    std::swap(of_last, of_next);
  });
  if (last.row && !last.period.is_open()) report(table, last, {}, result);
}

}  // namespace zipper
