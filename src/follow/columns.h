// Keeps a history's columns in step with those of the table that it follows, without losing a past value. Call what
// changes a history within as_upkeep().
#pragma once

#include "follow/convert.h"
#include "follow/link.h"

namespace zipper {

struct Retype {
  const char* column;
  Recast recast;
  bool keeps_meaning = true;
};

// What a command has just done to the source, as far as the catalog does not show it.
struct ColumnChanges {
  Names added{};
  Vector<Retype> retyped{};
  Names rewritten{};  // their values may have changed
  bool has_other_rows = false;
};

// The source's columns as a history has them: of the type under any domain, whose rules are for the source alone.
Vector<FormData_pg_attribute> followed_columns(Oid source, const Names& excluded);
bool has_column(Oid relation, const char* name);
// Whether the source has it, and it is not excluded.
bool is_followed_column(const Table& history, const char* name);
// For a period or audit column: `wanted`, with a prefix if either table has that name.
const char* own_column_name(const char* wanted, Link link);

// `edit` must replace a list and not change it, as the settings share their lists with the cache.
void edit_settings(Oid history, Callback<Settings&> edit);
Names names_with(const Names& names, const char* name);
Names names_without(const Names& names, const char* name);

// Returns the columns in which the current versions may now differ from the source's rows.
Names follow_columns(Link link, const ColumnChanges& changes);
void follow_rename(Link link, const char* from, const char* to);
// For a column that the source has lost. Were it still ignored or overwritten, NULL would replace its past.
void retire_column(Oid history, const char* name);
// A history that was a tracked table before may have NOT NULL columns.
void allow_nulls(Oid history, const char* name);

}  // namespace zipper
