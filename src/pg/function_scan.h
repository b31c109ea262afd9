// The conditions that a query puts on the rows of a table or a function in its FROM.
#pragma once

#include "pg/memory.h"

namespace zipper {

// nullptr unless a relation of the query scans nothing but this call.
const RelOptInfo* scan_of(const PlannerInfo& planner, const FuncExpr* call);

// Without the casts that change no byte.
const Node* unlabeled(const void* expression);

// Whether it is that column of that entry of the range table, under any such casts.
bool is_column(const void* expression, Index relation, int column);

// Whether the expression has one value for all rows of a scan, and may be worked out once more.
bool is_fixed_for_scan(Node* expression);

}  // namespace zipper
