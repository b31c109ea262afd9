// The daily view begins on the table's first day, and finding that takes a scan. A query for some keys needs no day
// before their own first, so the planner asks for that instead:
//
//   days_since(t, (SELECT min(start) FROM t))
//   days_since(t, coalesce(first_start(t, NULL, 'id = $1', 7), (SELECT min(start) FROM t)))
#pragma once

#include "catalog/table.h"

namespace zipper {

// `days` is a call of a function in FROM.
void begin_days_with_keys(PlannerInfo* planner, RelOptInfo& days, const RangeTblEntry& entry);

// For zipper_internal.first_start. NULL where only the whole table can tell.
NullableDatum first_start(const Table& table, FunctionCallInfo call);

}  // namespace zipper
