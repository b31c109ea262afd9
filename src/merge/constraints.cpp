#include "merge/constraints.h"

#include "pg/compat_checks.h"

namespace zipper {
namespace {

Node* is_not_null(Node* value) {
  NullTest* test = makeNode(NullTest);
  test->arg = reinterpret_cast<Expr*>(value);
  test->nulltesttype = IS_NOT_NULL;
  test->location = -1;
  return reinterpret_cast<Node*>(test);
}

Fault null_fault(const Table& table, const char* column, Row row) {
  return {ERRCODE_NOT_NULL_VIOLATION, psprintf("null value in column \"%s\" of key %s violates not-null constraint",
                                               column, table.key.describe(row))};
}

}  // namespace

Constraints::OfLeaf Constraints::prepare(const Leaf& leaf) const {
  OfLeaf prepared{&leaf, {}, {}};
  TupleDesc descriptor = RelationGetDescr(leaf.relation());
  if (descriptor->constr == nullptr) return prepared;
  Bitmapset* set_later = nullptr;
  Bitmapset* given = nullptr;
  Bitmapset* period = nullptr;
  struct Virtual {
    const char* name;
    Node* value;
  };
  Vector<Virtual> virtuals;
  for (int place = 0; place < descriptor->natts; ++place) {
    const FormData_pg_attribute& attribute = *TupleDescAttr(descriptor, place);
    if (attribute.attisdropped) continue;
    const Column& column = *table_.find_column(NameStr(attribute.attname));
    const int member = attribute.attnum - FirstLowInvalidHeapAttributeNumber;
    if (column.kind == ColumnKind::kKey || column.is_data()) given = bms_add_member(given, member);
    if (column.kind == ColumnKind::kPeriod) period = bms_add_member(period, member);
    if (column.kind == ColumnKind::kSurrogate || column.kind == ColumnKind::kAudit) {
      set_later = bms_add_member(set_later, member);
    } else if (attribute.attnotnull) {
      Node* computed = compat::virtual_expression(leaf.relation(), attribute);
      computed != nullptr ? virtuals.push_back({column.name, computed}) : prepared.not_null.push_back(column.index);
    }
  }
  const auto add_check = [&](const char* name, bool is_not_null, bool is_valid, Node* expression) {
    Bitmapset* used = nullptr;
    pull_varattnos(expression, 1, &used);
    if (expression == nullptr || bms_overlap(used, set_later)) return;
    const bool is_fixed = !contain_mutable_functions(expression);
    prepared.checks.push_back({name, is_not_null, ExecPrepareExpr(reinterpret_cast<Expr*>(expression), store_.estate()),
                               is_fixed && is_valid && bms_is_subset(used, given),
                               is_fixed && bms_is_subset(used, period)});
  };
  for (const Virtual& column : virtuals) add_check(column.name, true, false, is_not_null(column.value));
  for (const ConstrCheck& check : std::span(descriptor->constr->check, descriptor->constr->num_check)) {
    add_check(pstrdup(check.ccname), false, check.ccvalid, compat::check_expression(check, leaf.relation()));
  }
  return prepared;
}

const Constraints::OfLeaf& Constraints::of_leaf(const Leaf& leaf) {
  const OfLeaf* found = std::ranges::find(leaves_, &leaf, &OfLeaf::leaf);
  if (found != leaves_.end()) return *found;
  in_context(context_, [&] {
    if (expressions_ == nullptr) expressions_ = CreateExprContext(store_.estate());
    leaves_.push_back(prepare(leaf));
  });
  return leaves_.back();
}

bool Constraints::passes(const Check& check, Leaf& leaf, Row row) {
  leaf.fill(leaf.write_slot(), row);
  ResetExprContext(expressions_);
  expressions_->ecxt_scantuple = leaf.write_slot();
  return ExecCheck(check.expression, expressions_);
}

bool Constraints::take_stored_rows(Time at) {
  const Row outline = make_row(table_.width());
  if (at != kNever) table_.set_period(outline, {at, kNever});
  return std::ranges::all_of(store_.all_leaves(), [&](Leaf* leaf) {
    const auto is_validated = [&](int column) { return table_.attribute(column).attnotnull; };
    const auto takes = [&](const Check& check) {
      return check.is_settled || (check.reads_only_period && at != kNever && passes(check, *leaf, outline));
    };
    const OfLeaf& constraints = of_leaf(*leaf);
    return std::ranges::all_of(constraints.not_null, is_validated) && std::ranges::all_of(constraints.checks, takes);
  });
}

std::optional<Fault> Constraints::judge(Row row, Period period) {
  row = table_.copy(row);
  table_.set_period(row, period);
  row = writer_.with_generated(row);
  Leaf& leaf = store_.route(row);
  const OfLeaf& constraints = of_leaf(leaf);
  for (const int column : constraints.not_null) {
    if (row.nulls[column]) return null_fault(table_, table_.columns[column].name, row);
  }
  for (const Check& check : constraints.checks) {
    if (passes(check, leaf, row)) continue;
    if (check.is_not_null) return null_fault(table_, check.name, row);
    return Fault{ERRCODE_CHECK_VIOLATION,
                 psprintf("the row of key %s violates check constraint \"%s\"", table_.key.describe(row), check.name)};
  }
  return std::nullopt;
}

}  // namespace zipper
