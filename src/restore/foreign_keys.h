// The database's foreign keys, and the order that they give to tables.
#pragma once

#include "pg/sql.h"

namespace zipper {

struct ForeignKey {
  const char* name;
  // The table that refers, and the one that it refers to. A partition of a followed table counts as that table.
  Oid child;
  Oid parent;
  // What the constraint is declared on.
  Oid child_relation;
  Oid parent_relation;
  // PostgreSQL's FKCONSTR_ACTION letters.
  char on_delete;
  char on_update;
  HeapTuple definition;

  Names child_columns() const;
  Names parent_columns() const;
  // A FROM item of the rows that the constraint holds for.
  const char* child_rows_sql() const;
  // A condition that one row refers to another, by their aliases or by SQL for the value of each column.
  const char* refers_sql(const char* child_alias, const char* parent_alias) const;
  const char* refers_sql(const Names& child_values, const Names& parent_values) const;
};

// Whether the action writes to the rows that refer.
inline bool cascades(char action) { return action != FKCONSTR_ACTION_NOACTION && action != FKCONSTR_ACTION_RESTRICT; }

Vector<ForeignKey> all_foreign_keys();

// The places of the tables, in groups. Tables that refer to each other in a circle are one group, and each group comes
// after those that it refers to.
Vector<Vector<std::size_t>> parents_first(std::span<const Oid> tables, std::span<const ForeignKey> keys);

}  // namespace zipper
