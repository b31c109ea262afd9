// Expressions over a row of a tracked table, which planner support functions put in place of a call.
#pragma once

#include "catalog/table.h"

namespace zipper {

template <typename T>
Expr* as_expression(T* node) {
  return reinterpret_cast<Expr*>(node);
}

inline Node* as_node(Expr* expression) { return reinterpret_cast<Node*>(expression); }
inline Expr* copy_of(const void* expression) { return static_cast<Expr*>(copyObjectImpl(expression)); }
inline List* pair_of(Expr* first, Expr* second) { return lappend(lappend(NIL, first), second); }
inline Expr* text_constant(const char* text) {
  return as_expression(makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1, CStringGetTextDatum(text), false, false));
}

// Refuses (55000) a type that is not the row type of a tracked table or of its partition.
const Table& table_of(Oid row_type);
// Likewise for a row in a query, whose plan then depends on the table's settings. nullptr if only run time can tell.
const Table* planned_table_of(PlannerInfo* planner, Expr* row);
// Whether a rewrite may name the call's arguments more than once.
bool may_repeat_arguments(const FuncExpr& call);

// eval_const_expressions turns this field of a table's whole row into a reference to the column.
Expr* column_of(Expr* row, const Table& table, int column);
// Casts to the type of the period columns. Refuses (42804) what is not a time.
Expr* in_grain(const Calendar& calendar, Expr* time);
Expr* constant(const Calendar& calendar, Time time);
// Both sides have one type.
Expr* compare(Expr* left, StrategyNumber strategy, Expr* right);
Expr* is_null(Expr* value);

}  // namespace zipper
