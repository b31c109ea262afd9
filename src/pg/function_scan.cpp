#include "pg/function_scan.h"

namespace zipper {

const RelOptInfo* scan_of(const PlannerInfo& planner, const FuncExpr* call) {
  for (int index = 1; index < planner.simple_rel_array_size; ++index) {
    const RangeTblEntry* entry = planner.simple_rte_array[index];
    if (entry != nullptr && entry->rtekind == RTE_FUNCTION && !entry->funcordinality &&
        list_length(entry->functions) == 1 &&
        static_cast<RangeTblFunction*>(linitial(entry->functions))->funcexpr == reinterpret_cast<const Node*>(call)) {
      return planner.simple_rel_array[index];
    }
  }
  return nullptr;
}

const Node* unlabeled(const void* expression) {
  while (IsA(expression, RelabelType)) expression = static_cast<const RelabelType*>(expression)->arg;
  return static_cast<const Node*>(expression);
}

bool is_column(const void* expression, Index relation, int column) {
  const auto* variable = reinterpret_cast<const Var*>(unlabeled(expression));
  return IsA(variable, Var) && variable->varno == static_cast<int>(relation) && variable->varattno == column;
}

bool is_fixed_for_scan(Node* expression) {
  return !contain_var_clause(expression) && !contain_volatile_functions(expression) && !contain_subplans(expression);
}

}  // namespace zipper
