// Lets zipper_asof(time) read only what its query asks for. The planner appends the query's conditions to the call's
// arguments. Take
//
//   SELECT data FROM zipper_asof(day) WHERE relation = 'users'::regclass AND data ->> 'id' = '7'
//
// No table but users is then locked or read, and that one is asked for id = 7, which its index finds. The query still
// checks its conditions on every row.
#pragma once

#include "catalog/table.h"

namespace zipper {

// For the function's support function, while the planner estimates the rows of `call`.
void pass_filter_to_asof(const PlannerInfo& planner, FuncExpr* call);

class AsofFilter {
 public:
  explicit AsofFilter(FunctionCallInfo call);
  void close();

  bool wants(Oid relation) const;
  // SQL that begins with AND, or is empty, for the table's row "t". Its values are added to `parameters`. nullptr if no
  // row of the table can pass.
  const char* condition_on(const Table& table, Vector<Parameter>& parameters) const;

 private:
  // The JSON of a column must read as this text.
  struct Member {
    const char* name;
    const char* text;
    // The text is that of a number which the member was cast to.
    bool is_cast;
  };

  void add_members(const OpExpr& clause);
  void add_member(const Node* field, Expr* value);
  void add_member(const char* name, const JsonbValue& value);
  NullableDatum value_of(const void* expression) const;

  ExprContext* context_ = nullptr;
  ExprState* on_relation_ = nullptr;
  Vector<Member> members_;
};

}  // namespace zipper
