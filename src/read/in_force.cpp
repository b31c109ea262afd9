#include "read/in_force.h"

#include "pg/zone_plans.h"
#include "read/asof_marks.h"
#include "read/pruned_times.h"
#include "read/row_expression.h"

namespace zipper {
namespace {

// Unlike LEAST, these functions keep a NULL.
Expr* at_most(const Calendar& calendar, Expr* time, Time limit) {
  Oid function = calendar.type() == TIMESTAMPOID ? F_TIMESTAMP_SMALLER : F_TIMESTAMPTZ_SMALLER;
  if (calendar.is_daily()) function = F_DATE_SMALLER;
  return as_expression(makeFuncExpr(function, calendar.type(), pair_of(time, constant(calendar, limit)), InvalidOid,
                                    InvalidOid, COERCE_EXPLICIT_CALL));
}

// A current version lasts past its open end, so a later time is asked as the last one that the open end covers.
Expr* lasts_until(const Calendar& calendar, Expr* end, Expr* time) {
  const Time open = calendar.from_datum(calendar.open_end().value);
  const auto* known = IsA(time, Const) ? reinterpret_cast<const Const*>(time) : nullptr;
  const Time last_finite{(calendar.is_daily() ? DATE_END_JULIAN - POSTGRES_EPOCH_JDATE : END_TIMESTAMP) - 1};
  if (known != nullptr && !known->constisnull) {
    if (calendar.from_datum(known->constvalue) >= open) {
      return compare(end, BTGreaterEqualStrategyNumber, constant(calendar, open));
    }
  } else if (calendar.inclusive()) {
    if (open <= last_finite) time = at_most(calendar, time, open);
  } else if (!calendar.open_end().isnull) {
    time = at_most(calendar, time, std::min(open + -1, last_finite));
  }
  const StrategyNumber later = calendar.inclusive() ? BTGreaterEqualStrategyNumber : BTGreaterStrategyNumber;
  return marked(Mark::kLasts, compare(end, later, time));
}

Expr* lasts_or_is_open(const Calendar& calendar, Expr* end, Expr* time) {
  Expr* lasts = lasts_until(calendar, end, time);
  return calendar.open_end().isnull ? make_orclause(pair_of(lasts, is_null(end))) : lasts;
}

// `is_fixed` tells of an argument, by its place, whether it has one value for the whole query.
template <typename IsFixed>
Node* condition(PlannerInfo* planner, const Table& table, const List* arguments, const IsFixed& is_fixed) {
  const Calendar& calendar = table.calendar;
  auto* row = static_cast<Expr*>(linitial(arguments));
  List* clauses = NIL;
  const auto time_at = [&](int place) {
    Expr* time = in_grain(calendar, static_cast<Expr*>(list_nth(arguments, place)));
    return is_fixed(place) ? guard_against_pruned(table, time, clauses) : time;
  };
  Expr* from = time_at(1);
  const bool is_range = list_length(arguments) > 2;
  Expr* to = is_range ? time_at(2) : from;

  Expr* lasts = lasts_or_is_open(calendar, column_of(row, table, table.end_column), from);
  Expr* started = compare(column_of(row, table, table.start_column), BTLessEqualStrategyNumber, to);
  clauses =
      list_concat(clauses, pair_of(marked(is_range ? Mark::kStartsByLater : Mark::kStartsByTime, started), lasts));
  // As with BETWEEN, a range that ends before it starts holds no time.
  if (is_range) clauses = lappend(clauses, compare(from, BTLessEqualStrategyNumber, to));
  // This also turns a field of a table's whole row into a reference to the column.
  return eval_const_expressions(planner, as_node(make_andclause(clauses)));
}

// The condition over parameters, kept from one row of a statement to the next.
struct Evaluator {
  Oid row_type;
  ExprState* condition;
  ExprContext* context;
};

Evaluator* make_evaluator(FunctionCallInfo call, Oid row_type) {
  const Table& table = table_of(row_type);
  ParamListInfo values = makeParamList(call->nargs);
  const auto declare = [&](int index, Oid type) {
    Param* parameter = makeNode(Param);
    parameter->paramkind = PARAM_EXTERN;
    parameter->paramid = index + 1;
    parameter->paramtype = type;
    parameter->paramtypmod = -1;
    parameter->location = -1;
    values->params[index] = {0, false, 0, type};
    return parameter;
  };
  List* arguments = lappend(NIL, declare(0, row_type));
  for (int index = 1; index < call->nargs; ++index) {
    arguments = lappend(arguments, declare(index, get_fn_expr_argtype(call->flinfo, index)));
  }
  ExprContext* context = CreateStandaloneExprContext();
  context->ecxt_param_list_info = values;
  const auto is_fixed = [&](int place) { return get_fn_expr_arg_stable(call->flinfo, place); };
  ExprState* state = ExecInitExpr(as_expression(condition(nullptr, table, arguments, is_fixed)), nullptr);
  return make<Evaluator>(Evaluator{row_type, state, context});
}

}  // namespace

Node* rewrite_in_force(PlannerInfo* planner, const FuncExpr& call) {
  const Table* table = planned_table_of(planner, static_cast<Expr*>(linitial(call.args)));
  if (table == nullptr || !may_repeat_arguments(call)) return nullptr;
  // in_grain() works out the cast of a constant now, in the connection's time zone.
  const auto is_cast = [&](const ListCell& time) {
    return IsA(time.ptr_value, Const) && exprType(static_cast<Node*>(time.ptr_value)) != table->calendar.type();
  };
  if (planner != nullptr && planner->glob != nullptr && std::ranges::any_of(cells(call.args).subspan(1), is_cast))
    planner->glob->invalItems = depend_on_time_zone(planner->glob->invalItems);
  return condition(planner, *table, call.args, [&](int place) {
    return is_fixed_for_query(planner, static_cast<Node*>(list_nth(call.args, place)));
  });
}

List* in_force_at(const Table& table, int range_index, Time at) {
  const Calendar& calendar = table.calendar;
  const auto column = [&](int index) {
    return as_expression(makeVar(range_index, index + 1, calendar.type(), calendar.modifier(), InvalidOid, 0));
  };
  Expr* time = constant(calendar, at);
  return pair_of(marked(Mark::kStartsByTime, compare(column(table.start_column), BTLessEqualStrategyNumber, time)),
                 lasts_or_is_open(calendar, column(table.end_column), time));
}

NullableDatum evaluate_in_force(FunctionCallInfo call) {
  HeapTupleHeader row = DatumGetHeapTupleHeader(call->args[0].value);
  const Oid row_type = HeapTupleHeaderGetTypeId(row);
  auto* evaluator = static_cast<Evaluator*>(call->flinfo->fn_extra);
  if (evaluator == nullptr || evaluator->row_type != row_type) {
    evaluator = in_context(call->flinfo->fn_mcxt, [&] { return make_evaluator(call, row_type); });
    call->flinfo->fn_extra = evaluator;
  }
  ParamListInfo values = evaluator->context->ecxt_param_list_info;
  values->params[0].value = PointerGetDatum(row);
  for (int index = 1; index < call->nargs; ++index) values->params[index].value = call->args[index].value;
  NullableDatum result{};
  result.value = ExecEvalExpr(evaluator->condition, evaluator->context, &result.isnull);
  return result;
}

const char* in_force_sql(const char* alias, const char* at) {
  return psprintf("%s.in_force(%s.*, %s)", kInternalSchema, alias, at);
}

const char* in_force_sql(const char* alias, const char* from, const char* to) {
  return in_force_sql(alias, psprintf("%s, %s", from, to));
}

const char* is_current_sql(const char* alias) { return in_force_sql(alias, "date 'infinity'"); }

const char* closed_at_sql(const Calendar& calendar, const char* end) {
  return calendar.inclusive() ? psprintf("(%s + 1)", end) : end;
}

}  // namespace zipper
