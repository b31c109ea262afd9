// Hands zipper_known the key that a query's WHERE clause singles out. The planner appends to the call's arguments the
// number of each key column and the value that it must equal. The query still checks its conditions on every row.
#pragma once

#include "catalog/table.h"

namespace zipper {

// For the function's support function, while the planner estimates the rows of `call`. Tells whether it has a key.
bool pass_key_to_known(PlannerInfo* planner, FuncExpr* call);

// No row if none was passed, or if it no longer fits the table. It has a NULL if no key can equal it.
Row key_passed_to_known(const Table& table, FunctionCallInfo call);

}  // namespace zipper
