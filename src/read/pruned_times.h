// A pruned time would answer with only the versions that outlasted the prune, so a query that asks for one fails
// (55000). The planner writes the table's earliest complete time into the plan, and a prune invalidates that plan.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Whether the planner's expression has one value for the whole query.
bool is_fixed_for_query(const PlannerInfo* planner, Node* expression);

// `time` is in the table's grain, and fixed for the query. If it may be pruned, this adds a condition that refuses it
// to `conditions`, and returns it with -infinity standing for the earliest complete time.
Expr* guard_against_pruned(const Table& table, Expr* time, List*& conditions);

// Refuses a filter of the daily view that names a pruned day. `days` is a call of a function in FROM.
void refuse_pruned_days(PlannerInfo* planner, const RelOptInfo& days, const RangeTblEntry& entry);

// The first day whose midnight, on this connection, is not pruned. It is -infinity if the table was never pruned.
DateADT first_complete_day(const Table& table);

}  // namespace zipper
