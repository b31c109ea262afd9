// Whether a version is in force at a time, or at any time of a range. All reading asks this one condition: users
// through zipper_asof and zipper_between, generated SQL through zipper_internal.in_force.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Both take a call of (version, at) or (version, from, to), and refuse (55000) a row of no tracked table.

// The call as plain comparisons of the period columns, or nullptr if it must be left to run time.
Node* rewrite_in_force(PlannerInfo* planner, const FuncExpr& call);
NullableDatum evaluate_in_force(FunctionCallInfo call);

// The same comparisons for an entry of a query's range table. The caller sees to it that the time is not pruned.
List* in_force_at(const Table& table, int range_index, Time at);

// SQL for the row that has this alias. The times are SQL expressions.
const char* in_force_sql(const char* alias, const char* at);
const char* in_force_sql(const char* alias, const char* from, const char* to);
const char* is_current_sql(const char* alias);
// SQL for the first time at which a closed version is no longer in force.
const char* closed_at_sql(const Calendar& calendar, const char* end);

}  // namespace zipper
