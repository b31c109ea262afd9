// Reading users' rows with generated SQL.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Runs a SELECT as part of the calling statement, with its snapshot, rights and row security, and hands over each
// row as it comes. Bare names in it mean those of pg_catalog. What `each` allocates is gone when it returns.
void read_rows(const char* statement, std::initializer_list<Parameter> parameters, Callback<Row> each);

inline Parameter time_parameter(TimestampTz time) { return {TIMESTAMPTZOID, TimestampTzGetDatum(time)}; }

inline const char* column_sql(const char* alias, const char* column) {
  return psprintf("%s.%s", alias, quote_identifier(column));
}

// What `spell` makes of each item, with the separator in between.
template <typename Items, typename Spell>
const char* join_sql(const Items& items, const char* separator, Spell&& spell) {
  StringInfoData list;
  initStringInfo(&list);
  for (const auto& item : items) appendStringInfo(&list, "%s%s", list.len > 0 ? separator : "", spell(item));
  return list.data;
}

}  // namespace zipper
