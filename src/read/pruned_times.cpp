#include "read/pruned_times.h"

#include "evidence/gaps.h"
#include "pg/internal_names.h"
#include "read/row_expression.h"

namespace zipper {
namespace {

// The table and the time are constants of the plan, so Citus can send the call to a shard.
Expr* call_check(const Table& table, Expr* time, Time earliest) {
  List* arguments = pair_of(copy_of(time), constant(table.calendar, earliest));
  arguments = lappend(arguments, text_constant(table.name));
  return as_expression(makeFuncExpr(internal_function("is_unpruned", {ANYELEMENTOID, ANYELEMENTOID, TEXTOID}), BOOLOID,
                                    arguments, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
}

const Const* as_constant(PlannerInfo* planner, void* expression) {
  const Node* value = estimate_expression_value(planner, static_cast<Node*>(expression));
  const auto* known = IsA(value, Const) ? reinterpret_cast<const Const*>(value) : nullptr;
  return known != nullptr && !known->constisnull ? known : nullptr;
}

// The dates and timestamps that the filter compares the day with.
Vector<Parameter> times_named_by(PlannerInfo* planner, const Expr* filter) {
  Vector<Parameter> times;
  const List* operands = NIL;
  if (IsA(filter, OpExpr)) operands = reinterpret_cast<const OpExpr*>(filter)->args;
  if (IsA(filter, ScalarArrayOpExpr)) operands = reinterpret_cast<const ScalarArrayOpExpr*>(filter)->args;
  const auto is_day = [](const ListCell& operand) { return IsA(operand.ptr_value, Var); };
  if (std::ranges::none_of(cells(operands), is_day)) return times;
  for (const ListCell& operand : cells(operands)) {
    const Const* known = as_constant(planner, operand.ptr_value);
    if (known != nullptr && is_period_type(known->consttype)) times.push_back({known->consttype, known->constvalue});
    if (known == nullptr || known->consttype != DATEARRAYOID) continue;
    ArrayIterator days = array_create_iterator(DatumGetArrayTypeP(known->constvalue), 0, nullptr);
    for (NullableDatum day{}; array_iterate(days, &day.value, &day.isnull);) {
      if (!day.isnull) times.push_back({DATEOID, day.value});
    }
  }
  return times;
}

// "as_of > day" does not ask for that day, and "as_of <> day" for none in particular.
int days_passed_over(const Expr* filter) {
  if (!IsA(filter, OpExpr)) return 0;
  const auto& comparison = *reinterpret_cast<const OpExpr*>(filter);
  const std::string_view name = get_opname(comparison.opno);
  if (name == "<>") return PG_INT32_MAX;
  return name == (IsA(linitial(comparison.args), Var) ? ">" : "<") ? 1 : 0;
}

DateADT day_of(Parameter time) {
  if (time.type == DATEOID) return DatumGetDateADT(time.value);
  return DatumGetDateADT(
      DirectFunctionCall1(time.type == TIMESTAMPOID ? timestamp_date : timestamptz_date, time.value));
}

}  // namespace

bool is_fixed_for_query(const PlannerInfo* planner, Node* expression) {
  const int levels = planner != nullptr ? std::max(1, static_cast<int>(planner->query_level)) : 1;
  for (int level = 0; level < levels; ++level) {
    if (contain_vars_of_level(expression, level)) return false;
  }
  return true;
}

Expr* guard_against_pruned(const Table& table, Expr* time, List*& conditions) {
  const Calendar& calendar = table.calendar;
  const auto* known = IsA(time, Const) ? reinterpret_cast<const Const*>(time) : nullptr;
  // The current versions are asked for at infinity.
  if (known != nullptr && (known->constisnull || calendar.from_datum(known->constvalue) > calendar.latest_writable()))
    return time;
  const Time earliest = pruned_before(table);
  if (earliest == kDawn || (known != nullptr && calendar.from_datum(known->constvalue) >= earliest)) return time;
  conditions = lappend(conditions, call_check(table, time, earliest));
  Oid larger = calendar.type() == TIMESTAMPOID ? F_TIMESTAMP_LARGER : F_TIMESTAMPTZ_LARGER;
  if (calendar.is_daily()) larger = F_DATE_LARGER;
  return as_expression(makeFuncExpr(larger, calendar.type(), pair_of(time, constant(calendar, earliest)), InvalidOid,
                                    InvalidOid, COERCE_EXPLICIT_CALL));
}

DateADT first_complete_day(const Table& table) {
  const Time earliest = pruned_before(table);
  if (earliest == kDawn) return DATEVAL_NOBEGIN;
  if (table.calendar.is_daily()) return static_cast<DateADT>(ticks(earliest));
  return day_of({table.calendar.type(), table.calendar.to_datum(earliest + -1)}) + 1;
}

void refuse_pruned_days(PlannerInfo* planner, const RelOptInfo& days, const RangeTblEntry& entry) {
  const Node* function = linitial_node(RangeTblFunction, entry.functions)->funcexpr;
  const auto* call = IsA(function, FuncExpr) ? reinterpret_cast<const FuncExpr*>(function) : nullptr;
  if (call == nullptr || call->funcid < FirstNormalObjectId || !is_internal_function(call->funcid, "days_since"))
    return;
  const Const* relation = as_constant(planner, linitial(call->args));
  const Table* table = relation != nullptr ? peek_table(DatumGetObjectId(relation->constvalue)) : nullptr;
  const DateADT first = table != nullptr ? first_complete_day(*table) : DATEVAL_NOBEGIN;
  for (const ListCell& cell : cells(DATE_IS_NOBEGIN(first) ? NIL : days.baserestrictinfo)) {
    const Expr* filter = static_cast<RestrictInfo*>(cell.ptr_value)->clause;
    for (const Parameter& time : times_named_by(planner, filter)) {
      const DateADT day = day_of(time);
      if (!DATE_IS_NOBEGIN(day) && int64{day} + days_passed_over(filter) < first) require_unpruned(*table, kDawn);
    }
  }
}

}  // namespace zipper
