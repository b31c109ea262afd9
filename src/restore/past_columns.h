// What a history knows of each column of its followed table at a past time.
#pragma once

#include "catalog/table.h"

namespace zipper {

// A column other than the key's. Its SQL is over a live row s and the version o of that time.
struct PastColumn {
  const char* name;
  // Without a domain, a length or a scale. `live` and `value` are of this type.
  const char* type;
  const char* live;
  const char* value;
  // "true", "false" or a condition. Where it does not hold, `value` means nothing.
  const char* is_known;
  // What an INSERT that left the column out would give it.
  const char* default_value;
  // Whether a difference in it is a reason to write the row.
  bool is_compared;
  bool can_be_updated;
  // Its values of that time are in another column of the history.
  bool was_retyped;

  bool is_ever_known() const { return strcmp(is_known, "false") != 0; }
};

// All that a write can set and the history keeps.
Vector<PastColumn> past_columns(const Table& history, TimestampTz at);
const PastColumn* find_past_column(std::span<const PastColumn> columns, const char* name);

// A condition that the column changed between two versions of a key, of which the later starts as the earlier ends.
const char* changed_between_sql(const Table& history, const char* column, const char* earlier, const char* later);

}  // namespace zipper
