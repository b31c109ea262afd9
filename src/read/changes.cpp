// A change pairs a version that went out of force (o) with the one of its key that came into force (n). Either may be
// missing.
#include "read/changes.h"

#include "catalog/column_forms.h"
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

// A column that was dropped or retyped since still shows what changed in it before. From then on it is NULL in new
// versions.
Vector<Column> with_retired(const Table& table) {
  Vector<Column> columns;
  for (const Column& column : table.columns) {
    if (column.kind == ColumnKind::kCompared || column.kind == ColumnKind::kRetired) columns.push_back(column);
  }
  return columns;
}

// A column that is added or retyped in place is filled in the version that is then current. That is no part of the
// change which opened the version. `until` is the later of the two times that are compared, or nullptr for the present.
const char* has_changed(const Table& table, const Column& column, const char* until) {
  const char* differ = differs({&column, 1});
  if (until == nullptr || !table.settings.alters_in_place) return differ;
  const ColumnForm form = column_forms(table, column.name).front();
  if (TIMESTAMP_IS_NOBEGIN(form.since) || form.was_renamed) return differ;
  return psprintf("%s AND %s >= %s", differ, until, since_sql(table, form));
}

const char* changed_columns(const Table& table, const char* until) {
  const auto is_changed = [&](const Column& column) { return has_changed(table, column, until); };
  const char* any_compared = table.compared.empty() ? "false" : join_sql(table.compared, " OR ", is_changed);
  return psprintf(
      "array_remove(ARRAY[%s]::text[], NULL)", join_sql(with_retired(table), ", ", [&](const Column& column) {
        const char* was_in_use =
            column.kind != ColumnKind::kRetired
                ? ""
                : psprintf("AND (num_nonnulls(%s) > 0 OR NOT (%s))", column_sql("n", column.name), any_compared);
        return psprintf("CASE WHEN %s %s THEN %s END", is_changed(column), was_in_use, quote_literal_cstr(column.name));
      }));
}

const char* key_value(const char* column) {
  return psprintf("coalesce(%s, %s)", column_sql("n", column), column_sql("o", column));
}

// Two queries of versions, and a condition on o and n.
const char* join_pairs_sql(const Table& table, const char* old_rows, const char* new_rows, const char* belong_together,
                           std::span<const Column> compared) {
  return psprintf("FROM (%1$s) o FULL JOIN (%2$s) n ON %3$s WHERE (o.%4$s IS NULL OR n.%4$s IS NULL OR %5$s)", old_rows,
                  new_rows, belong_together, quote_identifier(table.settings.start_column), differs(compared));
}

// Conditions on a row t, and one on o and n.
const char* pairs_sql(const Table& table, const char* went, const char* came, const char* belong_together,
                      std::span<const Column> compared) {
  const auto rows = [&](const char* condition) {
    return psprintf("SELECT * FROM %s t WHERE %s", qualified_name(table.oid), condition);
  };
  return join_pairs_sql(table, rows(went), rows(came), belong_together, compared);
}

// Selects at, change, key, columns, old and new.
const char* changes_sql(const Table& table, const char* pairs, const char* at, const char* until) {
  const Settings& settings = table.settings;
  Names key;
  for (const char* column : settings.key) key.push_back(key_value(column));
  return psprintf(
      R"(SELECT (%1$s)::timestamptz,
                CASE WHEN o.%2$s IS NULL THEN 'insert' WHEN n.%2$s IS NULL THEN 'delete' ELSE 'update' END,
                %3$s, CASE WHEN o.%2$s IS NOT NULL AND n.%2$s IS NOT NULL THEN %4$s END, %5$s, %6$s
         %7$s ORDER BY %1$s, %8$s)",
      at, quote_identifier(settings.start_column), key_json_sql(table, key), changed_columns(table, until),
      row_json_sql(table, "o"), row_json_sql(table, "n"), pairs, join_sql(settings.key, ", ", key_value));
}

const char* but_not_at(const char* condition, const char* time) {
  return psprintf("%s AND NOT %s", condition, in_force_sql("t", time));
}

// For a bound that `condition` implies, but that the planner needs to see in order to use an index.
const char* and_bound(const char* condition, const char* column, const char* bound) {
  return psprintf("%s AND %s %s", condition, column_sql("t", column), bound);
}

// Implied for a version that is in force after $1. An index on the end and the start can skip to a start only within
// one end, so the open end gets an arm of its own. The other arms are ranges, which the planner takes to be small.
const char* and_end_in_arms(const Table& table, const char* condition) {
  const char* end = column_sql("t", table.settings.end_column);
  if (table.calendar.open_end().isnull) {
    return psprintf("%1$s AND (%2$s IS NULL OR %2$s BETWEEN $1 AND 'infinity')", condition, end);
  }
  return psprintf("%1$s AND (%2$s = %3$s OR %2$s >= $1 AND %2$s < %3$s OR %2$s > %3$s AND %2$s <= 'infinity')",
                  condition, end, quote_literal_cstr(table.settings.open_end));
}

const char* closed_at(const Table& table) {
  return closed_at_sql(table.calendar, column_sql("o", table.settings.end_column));
}

Parameter in_grain(const Calendar& calendar, Time time) { return {calendar.type(), calendar.to_datum(time)}; }

}  // namespace

const char* changes_between_sql(const Table& table) {
  const Settings& settings = table.settings;
  const char* in_range = in_force_sql("t", "$1", "$2");
  const char* went = and_bound(but_not_at(in_range, "$2"), settings.end_column, "BETWEEN $1 AND $2");
  if (!table.calendar.open_end().isnull) {
    went = and_bound(went, settings.end_column, psprintf("< %s", quote_literal_cstr(settings.open_end)));
  }
  const char* came = and_end_in_arms(table, and_bound(but_not_at(in_range, "$1"), settings.start_column, "> $1"));
  return pairs_sql(table, went, came,
                   psprintf("%s AND %s = %s", same_key_sql(table, "o", "n"), closed_at(table),
                            column_sql("n", settings.start_column)),
                   with_retired(table));
}

const char* differences_sql(const Table& table, const char* old_rows, const char* new_rows) {
  return changes_sql(table, join_pairs_sql(table, old_rows, new_rows, same_key_sql(table, "o", "n"), table.compared),
                     "NULL::date", nullptr);
}

const char* change_time_sql(const Table& table) {
  return psprintf("coalesce(%s, %s)", column_sql("n", table.settings.start_column), closed_at(table));
}

void list_diff(const Table& table, TimestampTz from, TimestampTz to, const ResultRows& result) {
  const char* went = but_not_at(in_force_sql("t", "$1"), "$2");
  const char* came = but_not_at(in_force_sql("t", "$2"), "$1");
  const Time first = table.calendar.from_argument(from);
  const Time second = table.calendar.from_argument(to);
  const char*& ended = first <= second ? went : came;
  ended = and_bound(ended, table.settings.end_column, "<= $3");
  read_rows(changes_sql(table, pairs_sql(table, went, came, same_key_sql(table, "o", "n"), table.compared), "$2", "$3"),
            {time_parameter(from), time_parameter(to), in_grain(table.calendar, std::max(first, second))},
            [&](Row row) {
              result.add({row.get(1), row.get(2), row.get(3), row.get(4), row.get(5)});
            });
}

void read_changes(const Table& table, Time from, Time to, Callback<Row> each) {
  read_rows(changes_sql(table, changes_between_sql(table), change_time_sql(table), change_time_sql(table)),
            {in_grain(table.calendar, from), in_grain(table.calendar, to)}, each);
}

void list_changes(const Table& table, TimestampTz from, TimestampTz to, const ResultRows& result) {
  read_changes(table, table.calendar.from_argument(from), table.calendar.from_argument(to), [&](Row row) {
    result.add({row.get(0), row.get(1), row.get(2), row.get(3), row.get(4), row.get(5)});
  });
}

}  // namespace zipper
