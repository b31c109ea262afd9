// The differences between PostgreSQL's versions in CHECK and NOT NULL constraints.
#pragma once

#include "pg/postgres.h"

namespace zipper::compat {

// The expression to evaluate on a stored row, or nullptr for a constraint that is not enforced.
inline Node* check_expression(const ConstrCheck& check, [[maybe_unused]] Relation relation) {
  auto* expression = static_cast<Node*>(stringToNode(check.ccbin));
#if PG_VERSION_NUM >= 180000
  return check.ccenforced ? expand_generated_columns_in_expr(expression, relation, 1) : nullptr;
#else
  return expression;
#endif
}

// The value of a virtual generated column, as an expression on a stored row; nullptr for any other column.
inline Node* virtual_expression([[maybe_unused]] Relation relation,
                                [[maybe_unused]] const FormData_pg_attribute& column) {
#if PG_VERSION_NUM >= 180000
  if (column.attgenerated == ATTRIBUTE_GENERATED_VIRTUAL) return build_generation_expression(relation, column.attnum);
#endif
  return nullptr;
}

}  // namespace zipper::compat
