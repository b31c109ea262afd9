// Lists of column names: reading them from arguments, and spelling them in SQL.
#pragma once

#include "pg/memory.h"

namespace zipper {

using Names = Vector<const char*>;
// Reads a list of columns in SQL's spelling; `argument` is for the error message.
Names parse_names(const char* list, const char* argument);
// An argument that names one column plainly, as the relation has it. Where it has no such column but has the one
// that SQL would read, as in 'DT' or '"Load Date"', that is meant. Passes nullptr on.
const char* column_argument(const char* name, Oid relation);
const char* join_names(std::span<const char* const> names);
bool has_name(std::span<const char* const> names, const char* name);
// In any order.
bool same_names(std::span<const char* const> left, std::span<const char* const> right);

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
