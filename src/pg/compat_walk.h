// What differs between PostgreSQL's versions for the code that walks a query or a plan.
#pragma once

#include "pg/postgres.h"

namespace zipper::compat {

// PostgreSQL 15 declares its callbacks without their parameters.
template <typename Result, typename Item>
auto as_callback(Result (*function)(Item*, void*)) {
#if PG_VERSION_NUM >= 160000
  return function;
#else
  return reinterpret_cast<Result (*)()>(reinterpret_cast<void (*)()>(function));
#endif
}

// Visits the children of a node that the parser made.
inline bool walk_parsed(Node* node, bool (*visit)(Node*, void*), void* context) {
  return raw_expression_tree_walker(node, as_callback(visit), context);
}

// Likewise those of a query or of an expression.
inline bool walk_analyzed(Node* node, bool (*visit)(Node*, void*), void* context) {
  return IsA(node, Query) ? query_tree_walker(reinterpret_cast<Query*>(node), as_callback(visit), context, 0)
                          : expression_tree_walker(node, as_callback(visit), context);
}

// Replaces them by what `change` returns. A query is changed in place, and an expression is copied.
inline Node* change_analyzed(Node* node, Node* (*change)(Node*, void*)) {
  if (!IsA(node, Query)) return expression_tree_mutator(node, as_callback(change), nullptr);
  query_tree_mutator(reinterpret_cast<Query*>(node), as_callback(change), nullptr, QTW_DONT_COPY_QUERY);
  return node;
}

inline bool walk_plan(PlanState* node, bool (*visit)(PlanState*, void*)) {
  return planstate_tree_walker(node, as_callback(visit), nullptr);
}

}  // namespace zipper::compat
