#include "read/asof_clauses.h"

#include "pg/function_scan.h"
#include "read/asof_marks.h"
#include "read/row_expression.h"

extern "C" {
#include <optimizer/restrictinfo.h>
}

namespace zipper {
namespace {

// Whether the comparison has the column on its left, and on its right what can be worked out before any row is read.
bool compares_column(PlannerInfo* planner, const OpExpr* comparison, const RelOptInfo& relation, int column) {
  if (!is_column(get_leftop(comparison), relation.relid, column)) return false;
  Node* value = get_rightop(comparison);
  return IsA(value, Const) || (!bms_is_member(static_cast<int>(relation.relid), pull_varnos(planner, value)) &&
                               !contain_volatile_functions(value) && !contain_subplans(value));
}

// The condition as "column = value", or nullptr if it does not single out one value of this column of the index.
OpExpr* key_equality(PlannerInfo* planner, RestrictInfo* condition, const IndexOptInfo& index, int position) {
  auto* comparison = reinterpret_cast<OpExpr*>(condition->clause);
  if (!is_opclause(comparison) || list_length(comparison->args) != 2) return nullptr;
  const int column = index.indexkeys[position];
  if (is_column(get_rightop(comparison), index.rel->relid, column) && OidIsValid(get_commutator(comparison->opno))) {
    comparison = reinterpret_cast<OpExpr*>(copy_of(comparison));
    CommuteOpExpr(comparison);
  }
  const Oid collation = index.indexcollations[position];
  if (!compares_column(planner, comparison, *index.rel, column) ||
      get_op_opfamily_strategy(comparison->opno, index.opfamily[position]) != BTEqualStrategyNumber ||
      (OidIsValid(collation) && collation != comparison->inputcollid)) {
    return nullptr;
  }
  set_opfuncid(comparison);
  // Where the clocks go forward, two timestamps equal one timestamptz.
  if (func_volatile(comparison->opfuncid) != PROVOLATILE_IMMUTABLE) return nullptr;
  // The operator sees keys that row security hides. The value's own functions see no row.
  const bool is_discreet =
      restriction_is_securely_promotable(condition, index.rel) || get_func_leakproof(comparison->opfuncid);
  return is_discreet ? comparison : nullptr;
}

}  // namespace

std::optional<AsofClauses> find_asof_clauses(PlannerInfo* planner, IndexOptInfo* index, AttrNumber start,
                                             const List* conditions) {
  AsofClauses found;
  const auto take = [&](const auto& match) -> RestrictInfo* {
    for (const ListCell& cell : cells(conditions)) {
      auto* condition = static_cast<RestrictInfo*>(cell.ptr_value);
      if (void* expression = match(condition)) {
        found.expressions = lappend(found.expressions, expression);
        return condition;
      }
    }
    return nullptr;
  };

  const int end = index->nkeycolumns - 1;
  // A comparison keeps its mark when NOT turns it round.
  const auto strategy = [&](const OpExpr* bound) {
    return get_op_opfamily_strategy(bound->opno, index->opfamily[end]);
  };
  const auto end_bound = [&](RestrictInfo* condition) -> Expr* {
    const OpExpr* bound = bound_of_end(condition->clause);
    const bool fits = bound != nullptr && compares_column(planner, bound, *index->rel, index->indexkeys[end]) &&
                      strategy(bound) >= BTGreaterEqualStrategyNumber;
    return fits ? condition->clause : nullptr;
  };
  for (int position = 0; position <= end; ++position) {
    const auto key = [&](RestrictInfo* condition) { return key_equality(planner, condition, *index, position); };
    RestrictInfo* condition = position < end ? take(key) : take(end_bound);
    if (condition == nullptr) return std::nullopt;
    found.answered = lappend(found.answered, condition);
  }

  const RestrictInfo* start_bound = take([&](RestrictInfo* condition) -> Expr* {
    const auto* bound = reinterpret_cast<const OpExpr*>(condition->clause);
    const bool fits = bounds_start(bound) && compares_column(planner, bound, *index->rel, start) &&
                      strategy(bound) == BTLessEqualStrategyNumber;
    return fits ? condition->clause : nullptr;
  });
  if (start_bound == nullptr) return std::nullopt;
  found.at_one_time = has_mark(start_bound->clause, Mark::kStartsByTime);
  return found;
}

}  // namespace zipper
