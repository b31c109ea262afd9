// When two values are the same, so that the second opens no version.
//
//   9.5 and 9.50, 0.0 and -0.0          the same: numbers compare by value
//   {9.5} and {9.50}, [1,2.0) and [1,2) the same: so they do in arrays, ranges, composites and jsonb
//   (1) and (1,)                        the same: an attribute that was added to the type later is NULL
//   'a' and 'A', '1 day' and '24 hours' different, whatever the type's = says: all else compares by its bytes
#pragma once

#include "pg/postgres.h"

namespace zipper {

// The column's type under any domain, if two of its values can be the same with different bytes. Otherwise InvalidOid.
Oid type_compared_by_value(const FormData_pg_attribute& column);
// For such a type.
bool equal_by_value(Oid type, Datum left, Datum right);
// For zipper_internal.same_values(), whose two rows must have columns of the same types (42804).
bool same_records(FunctionCallInfo call);
// A condition that calls that function on two lists of expressions.
const char* differ_sql(const char* left, const char* right);

}  // namespace zipper
