// Rows and keys in generated SQL. Keys compare by each type's own equality, in whichever schema that is.
#pragma once

#include "catalog/table.h"

namespace zipper {

// For the rows that have these aliases. Both sides bring the column's collation.
const char* same_key_sql(const Table& table, const char* left, const char* right);
// Adds the key's values to `parameters`, to which the condition refers.
const char* has_key_sql(const Table& table, const char* alias, Row key, Vector<Parameter>& parameters);
// The list that selects the row in the table's own layout, with NULL for each dropped column.
const char* whole_row_sql(const Table& table, const char* alias);
// A type without a length or scale.
const char* type_sql(Oid type);

}  // namespace zipper
