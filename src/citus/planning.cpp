#include "citus/planning.h"

#include "catalog/citus.h"
#include "pg/compat_walk.h"
#include "pg/zone_plans.h"
#include "read/row_expression.h"

namespace zipper {
namespace {

planner_hook_type next_planner = nullptr;

// Inner calls come first.
void for_each_call(void* tree, Callback<FuncExpr&> visit) {
  struct Walker {
    static bool walk(Node* node, void* context) {
      if (node == nullptr) return false;
      compat::walk_analyzed(node, walk, context);
      if (IsA(node, FuncExpr)) (*static_cast<Callback<FuncExpr&>*>(context))(*reinterpret_cast<FuncExpr*>(node));
      return false;
    }
  };
  Walker::walk(static_cast<Node*>(tree), &visit);
}

Oid relation_of(const ListCell& argument) {
  return typeidTypeRelid(getBaseType(exprType(static_cast<Node*>(argument.ptr_value))));
}

bool is_zipper_function(Oid function) {
  const Oid extension = getExtensionOfObject(ProcedureRelationId, function);
  return OidIsValid(extension) && strcmp(get_extension_name(extension), "zipper") == 0;
}

// Any other function may read a setting.
void require_same_on_workers(const Table& table, Expr* time) {
  constexpr std::array<Oid, 8> kKnown{F_NOW,
                                      F_TRANSACTION_TIMESTAMP,
                                      F_STATEMENT_TIMESTAMP,
                                      F_CLOCK_TIMESTAMP,
                                      F_TIMESTAMP_TIMESTAMPTZ,
                                      F_TIMESTAMPTZ_TIMESTAMP,
                                      F_TIMESTAMPTZ_DATE,
                                      F_DATE_TIMESTAMPTZ};
  for_each_call(time, [&](const FuncExpr& call) {
    if (func_volatile(call.funcid) == PROVOLATILE_IMMUTABLE || std::ranges::count(kKnown, call.funcid) > 0 ||
        is_zipper_function(call.funcid)) {
      return;
    }
    refuse_on_distributed(table.oid, psprintf("a time from function %s", get_func_name(call.funcid)),
                          "A worker would run it without your settings. Work the time out first, and pass the value.");
  });
}

// Has the call cast its times here, which it would otherwise do on the worker.
void cast_times(const FuncExpr& call, const Table& table) {
  for (int index = 0; index < list_length(call.args); ++index) {
    auto** argument = reinterpret_cast<Expr**>(&list_nth_cell(call.args, index)->ptr_value);
    if (IsA(*argument, NamedArgExpr)) argument = &reinterpret_cast<NamedArgExpr*>(*argument)->arg;
    if (!is_period_type(getBaseType(exprType(as_node(*argument))))) continue;
    require_same_on_workers(table, *argument);
    *argument = in_grain(table.calendar, *argument);
  }
}

// Whether it is a call of zipper's on a row of a distributed table.
bool prepare_call(const FuncExpr& call) {
  const auto is_distributed = [](const ListCell& argument) {
    return OidIsValid(relation_of(argument)) && is_citus_table(relation_of(argument));
  };
  const std::span<const ListCell> arguments = cells(call.args);
  const auto row = std::ranges::find_if(arguments, is_distributed);
  // zipper_known takes a row only for its type, and runs on the coordinator.
  if (row == arguments.end() || call.funcretset || !is_zipper_function(call.funcid)) return false;
  const Table& table = require_table(relation_of(*row), AccessShareLock);
  cast_times(call, table);

  // The others turn instants into local times inside, unless rows and result are all of one sort.
  bool has_instants = call.funcresulttype == TSTZRANGEOID;
  bool has_local_times = call.funcresulttype == DATERANGEOID;
  for (const ListCell& argument : arguments) {
    if (!OidIsValid(relation_of(argument))) continue;
    const bool is_instant = table_of(get_rel_type_id(relation_of(argument))).calendar.type() == TIMESTAMPTZOID;
    (is_instant ? has_instants : has_local_times) = true;
  }
  if (has_instants && has_local_times) {
    refuse_on_distributed(table.oid, psprintf("%s across time zones", get_func_name(call.funcid)),
                          "A worker does not know your time zone. Keep to timestamptz, or to dates and timestamps.");
  }
  return true;
}

Expr* callers_zone() {
  const char* name = pg_get_timezone_name(session_timezone);
  // AT TIME ZONE would read CET and its like as abbreviations, without summer time.
  if (strlen(name) == 3 && std::string_view(name).ends_with("ET")) name = psprintf(":%s", name);
  return text_constant(name);
}

Expr* to_timestamp(Oid function, List* arguments) {
  return as_expression(makeFuncExpr(function, TIMESTAMPOID, arguments, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
}

void name_zone(FuncExpr& cast) {
  const auto become = [&](Oid function, List* arguments) {
    cast.funcid = function;
    cast.funcformat = COERCE_EXPLICIT_CALL;
    cast.args = arguments;
  };
  const auto in_zone = [](void* time) { return pair_of(callers_zone(), static_cast<Expr*>(time)); };
  switch (cast.funcid) {
    case F_TIMESTAMP_TIMESTAMPTZ:
      return become(F_TIMEZONE_TEXT_TIMESTAMPTZ, in_zone(linitial(cast.args)));
    case F_TIMESTAMPTZ_TIMESTAMP:
      return become(F_TIMEZONE_TEXT_TIMESTAMP, in_zone(linitial(cast.args)));
    case F_TIMESTAMPTZ_DATE:
      return become(F_TIMEZONE_TEXT_TIMESTAMP, in_zone(to_timestamp(F_TIMESTAMP_DATE, cast.args)));
    case F_DATE_TIMESTAMPTZ:
      return become(F_DATE_TIMESTAMP,
                    lappend(NIL, to_timestamp(F_TIMEZONE_TEXT_TIMESTAMPTZ, in_zone(linitial(cast.args)))));
    default:
      return;
  }
}

// Turns current_date and localtimestamp into casts of now().
Node* spell_out_clock(Node* node, void* /*unused*/) {
  if (node == nullptr) return nullptr;
  if (!IsA(node, SQLValueFunction) || (exprType(node) != DATEOID && exprType(node) != TIMESTAMPOID)) {
    return compat::change_analyzed(node, spell_out_clock);
  }
  FuncExpr* now = makeFuncExpr(F_NOW, TIMESTAMPTZOID, NIL, InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL);
  return coerce_to_target_type(nullptr, reinterpret_cast<Node*>(now), TIMESTAMPTZOID, exprType(node), exprTypmod(node),
                               COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1);
}

PlannedStmt* plan(Query* query, const char* text, int options, ParamListInfo parameters) {
  bool asks_zipper = false;
  if (has_citus()) for_each_call(query, [&](FuncExpr& call) { asks_zipper = prepare_call(call) || asks_zipper; });
  if (asks_zipper) {
    spell_out_clock(reinterpret_cast<Node*>(query), nullptr);
    for_each_call(query, [](FuncExpr& call) { name_zone(call); });
  }
  PlannedStmt* planned = (next_planner != nullptr ? next_planner : standard_planner)(query, text, options, parameters);
  if (asks_zipper) planned->invalItems = depend_on_time_zone(planned->invalItems);
  return planned;
}

}  // namespace

void install_citus_planning_hook() {
  if (process_shared_preload_libraries_in_progress) next_planner = std::exchange(planner_hook, plan);
}

}  // namespace zipper
