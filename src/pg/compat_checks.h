// The differences between PostgreSQL's versions in checking constraints.
#pragma once

#include "pg/postgres.h"

namespace zipper::compat {

// For an expression on range table entry 1.
inline Node* expand_virtual_columns(Node* expression, [[maybe_unused]] Relation relation) {
#if PG_VERSION_NUM >= 180000
  return expand_generated_columns_in_expr(expression, relation, 1);
#else
  return expression;
#endif
}

// The expression to evaluate on a stored row, or nullptr for a constraint that is not enforced.
inline Node* check_expression(const ConstrCheck& check, Relation relation) {
#if PG_VERSION_NUM >= 180000
  if (!check.ccenforced) return nullptr;
#endif
  return expand_virtual_columns(static_cast<Node*>(stringToNode(check.ccbin)), relation);
}

// The value of a virtual generated column, as an expression on a stored row; nullptr for any other column.
inline Node* virtual_expression([[maybe_unused]] Relation relation,
                                [[maybe_unused]] const FormData_pg_attribute& column) {
#if PG_VERSION_NUM >= 180000
  if (column.attgenerated == ATTRIBUTE_GENERATED_VIRTUAL) return build_generation_expression(relation, column.attnum);
#endif
  return nullptr;
}

// The first row that the one in `slot` would meet in a unique or exclusion index.
inline std::optional<ItemPointerData> find_conflict(ResultRelInfo* target, TupleTableSlot* slot, EState* estate,
                                                    Oid index) {
  ItemPointerData other{};
  List* indexes = lappend_oid(NIL, index);
#if PG_VERSION_NUM >= 180000
  ItemPointerData none{};
  const bool is_free = ExecCheckIndexConstraints(target, slot, estate, &other, &none, indexes);
#else
  const bool is_free = ExecCheckIndexConstraints(target, slot, estate, &other, indexes);
#endif
  list_free(indexes);
  return is_free ? std::nullopt : std::optional(other);
}

}  // namespace zipper::compat
