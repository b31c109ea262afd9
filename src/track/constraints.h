// The table's unique and exclusion constraints: those that versions would break, and the index that zipper needs.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Refuses anything but a table that is no partition and takes no part in inheritance.
void require_whole_table(Relation relation);
// Refuses an empty key, and a column that the table lacks.
void require_key(Relation relation, const Names& key);
// Empty if it has none.
Names primary_key(Relation relation);
// The plain columns by which the index is ordered.
Names index_columns(Relation heap, Relation index);

// Refuses a constraint or partitioning that does not allow a second version, but drops a primary key on the key
// alone. Returns that one's name, or nullptr.
const char* make_room_for_versions(const Table& table);
// Where it is missing. With `primary_key`, the table gets one of that name again.
void add_version_index(const Table& table, const char* primary_key);
// Of the table or one of its partitions; InvalidOid if there is none.
Oid find_version_index(const Table& table, Oid relation);
// Drops the index with its constraint, if its name shows that zipper made it and no foreign key needs it.
void drop_own_constraint(Oid index, const char* suffix);
// Drops the index that add_version_index() made, unless it is the primary key.
void drop_version_index(const Table& table);

}  // namespace zipper
