// A followed table that is to be written, and what its rows are to become.
//
// A *goal* is what one key is to be. A restore and a revert differ only in their goals:
//
//   goal      key  sets   name  price
//   present    1   {t,t}  rye     5      the row has these values, and comes back if it is missing
//   values     2   {f,t}          3      the row has this price, if it is there
//   absent     3                         there is no such row
#pragma once

#include "restore/past_columns.h"
#include "restore/workspace.h"

namespace zipper {

// As SQL.
inline constexpr const char* kPresent = "'present'::text";
inline constexpr const char* kValues = "'values'::text";
inline constexpr const char* kAbsentRow = "'absent'::text";

struct Target {
  // For a history from lock_followed(). Refuses a caller who may not read all rows and versions (42501), and a time
  // that the history does not know (55000).
  Target(const Table& history, TimestampTz at);

  const Table* history;
  Oid oid;
  // Qualified and quoted.
  const char* table;
  const char* versions;
  // The time whose values are wanted.
  TimestampTz at;
  Vector<PastColumn> columns;

  // A FROM item of goals, with its parameters. nullptr if there are none.
  const char* goals = nullptr;
  Vector<Parameter> parameters;
  // The caller has locked other writers out of the whole table.
  bool is_locked = false;
  // Its goals are met already, and only keep triggers from spoiling that.
  bool is_bystander = false;

  // The SELECT list of a goal. `sets` and `value` give SQL for a PastColumn, and `key` for the name of a key column.
  template <typename Key, typename Sets, typename Value>
  const char* goal_sql(const char* goal, const Key& key, const Sets& sets, const Value& value) const {
    return psprintf(R"(%s AS "zipper goal", ARRAY[%s]::boolean[] AS "zipper sets", %s%s)", goal,
                    join_sql(columns, ", ", sets),
                    join_sql(history->settings.key, ", ",
                             [&](const char* name) { return psprintf("%s AS %s", key(name), quote_identifier(name)); }),
                    join_sql(columns, "", [&](const PastColumn& column) {
                      return psprintf(", %s AS %s", value(column), quote_identifier(column.name));
                    }));
  }

  // The rest is SQL over a goal g and its live row s.
  static const char* goal_is(const char* goal) { return psprintf(R"(g."zipper goal" = %s)", goal); }
  const char* same_key() const;
  const char* sets(const PastColumn& column) const;
  // The goal's value if it sets the column, or else the live one.
  const char* wanted(const PastColumn& column) const;
  // Whether the row lacks a wanted value, in one column or in any of those that `counts` holds for.
  const char* differs(const PastColumn& column) const { return differ_sql(column.live, wanted(column)); }
  template <typename Predicate>
  const char* differs_in(const Predicate& counts) const {
    Vector<const PastColumn*> chosen;
    for (const PastColumn& column : columns) {
      if (column.can_be_updated && counts(column)) chosen.push_back(&column);
    }
    if (chosen.empty()) return "false";
    return differ_sql(join_sql(chosen, ", ", [](const PastColumn* column) { return column->live; }),
                      join_sql(chosen, ", ", [&](const PastColumn* column) { return wanted(*column); }));
  }
  const char* differs() const {
    return differs_in([](const PastColumn& column) { return column.is_compared; });
  }
  // The key of the row with this alias, as jsonb.
  const char* key_json(const char* alias) const;
};

// Locks a table and its partitions, and returns its history. Refuses a caller who may not write it (42501), and a
// table that is not followed (55000).
const Table& lock_followed(Oid table, LOCKMODE lock);
// Whether the caller passes the checks of rights that lock_followed() and Target make.
bool may_restore(const Table& history);

}  // namespace zipper
