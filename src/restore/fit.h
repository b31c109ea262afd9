// Gives a value from before a change of type its column's present type, if nothing is lost by that.
//
//   9.99 as numeric(6,2)   9.99        '12' as integer    12
//   9.99 as integer        NULL        '012' as integer   NULL
#pragma once

#include "pg/postgres.h"

namespace zipper {

// SQL for that, in the type under the column's domain if it has one.
const char* fit_sql(const char* value, const FormData_pg_attribute& column);
// For zipper_internal.fit(), which that SQL calls.
NullableDatum fit(FunctionCallInfo call);

}  // namespace zipper
