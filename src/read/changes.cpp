// A change pairs a version that went out of force (o) with the one of its key that came into force (n). Either may be
// missing.
#include "read/changes.h"

#include "catalog/query.h"
#include "catalog/row_json.h"
#include "read/in_force.h"
#include "read/key_sql.h"

namespace zipper {
namespace {

const char* differs(std::span<const Column> columns) {
  const auto values = [&](const char* alias) {
    return join_sql(columns, ", ", [&](const Column& column) { return column_sql(alias, column.name); });
  };
  return differ_sql(values("o"), values("n"));
}

const char* changed_columns(const Table& table) {
  return psprintf("array_remove(ARRAY[%s]::text[], NULL)", join_sql(table.compared, ", ", [](const Column& column) {
                    return psprintf("CASE WHEN %s THEN %s END", differs({&column, 1}), quote_literal_cstr(column.name));
                  }));
}

const char* key_value(const char* column) {
  return psprintf("coalesce(%s, %s)", column_sql("n", column), column_sql("o", column));
}

// SQL fragments. The first two are conditions on a row t.
struct Pairing {
  const char* went;
  const char* came;
  const char* belong_together;
  const char* at;
};

// Selects at, change, key, columns, old and new.
const char* changes_sql(const Table& table, const Pairing& pairing) {
  const Settings& settings = table.settings;
  Names key;
  for (const char* column : settings.key) key.push_back(key_value(column));
  return psprintf(
      R"(SELECT (%1$s)::timestamptz,
                CASE WHEN o.%2$s IS NULL THEN 'insert' WHEN n.%2$s IS NULL THEN 'delete' ELSE 'update' END,
                %3$s, CASE WHEN o.%2$s IS NOT NULL AND n.%2$s IS NOT NULL THEN %4$s END,
                %11$s, %12$s
         FROM (SELECT * FROM %5$s t WHERE %6$s) o FULL JOIN (SELECT * FROM %5$s t WHERE %7$s) n ON %8$s
         WHERE o.%2$s IS NULL OR n.%2$s IS NULL OR %9$s
         ORDER BY %1$s, %10$s)",
      pairing.at, quote_identifier(settings.start_column), key_json_sql(table, key), changed_columns(table),
      qualified_name(table.oid), pairing.went, pairing.came, pairing.belong_together, differs(table.compared),
      join_sql(settings.key, ", ", key_value), row_json_sql(table, "o"), row_json_sql(table, "n"));
}

const char* but_not_at(const char* condition, const char* time) {
  return psprintf("%s AND NOT %s", condition, in_force_sql("t", time));
}

// Implied for a version that was in force before `time` and no longer is. It lets an index on the end column pass over
// the current versions. `bound` is that time as a parameter of the column's type.
const char* and_ended_by(const Table& table, const char* condition, const char* bound) {
  return psprintf("%s AND %s <= %s", condition, column_sql("t", table.settings.end_column), bound);
}

Parameter in_grain(const Calendar& calendar, Time time) { return {calendar.type(), calendar.to_datum(time)}; }

}  // namespace

void list_diff(const Table& table, TimestampTz from, TimestampTz to, const ResultRows& result) {
  Pairing pairing{.went = but_not_at(in_force_sql("t", "$1"), "$2"),
                  .came = but_not_at(in_force_sql("t", "$2"), "$1"),
                  .belong_together = same_key_sql(table, "o", "n"),
                  .at = "$2"};
  const Time first = table.calendar.from_argument(from);
  const Time second = table.calendar.from_argument(to);
  const char*& ended = first <= second ? pairing.went : pairing.came;
  ended = and_ended_by(table, ended, "$3");
  read_rows(changes_sql(table, pairing),
            {time_parameter(from), time_parameter(to), in_grain(table.calendar, std::max(first, second))},
            [&](Row row) {
              result.add({row.get(1), row.get(2), row.get(3), row.get(4), row.get(5)});
            });
}

void list_changes(const Table& table, TimestampTz from, TimestampTz to, const ResultRows& result) {
  const char* in_range = in_force_sql("t", "$1", "$2");
  const char* closed_at = closed_at_sql(table.calendar, column_sql("o", table.settings.end_column));
  const char* opened_at = column_sql("n", table.settings.start_column);
  const Pairing pairing{
      .went = and_ended_by(table, but_not_at(in_range, "$2"), "$3"),
      .came = but_not_at(in_range, "$1"),
      .belong_together = psprintf("%s AND %s = %s", same_key_sql(table, "o", "n"), closed_at, opened_at),
      .at = psprintf("coalesce(%s, %s)", opened_at, closed_at)};
  read_rows(changes_sql(table, pairing),
            {time_parameter(from), time_parameter(to), in_grain(table.calendar, table.calendar.from_argument(to))},
            [&](Row row) {
              result.add({row.get(0), row.get(1), row.get(2), row.get(3), row.get(4), row.get(5)});
            });
}

}  // namespace zipper
