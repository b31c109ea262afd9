#include "catalog/query.h"

namespace zipper {
namespace {

struct Receiver : DestReceiver {
  Callback<TupleTableSlot*> each;
  MemoryContext scratch;
  // The executor may hand over a slot of a lower node, whose columns lack the result's names.
  TupleTableSlot* named = nullptr;
};

bool receive(TupleTableSlot* slot, DestReceiver* destination) {
  const auto* receiver = static_cast<Receiver*>(destination);
  store_row(receiver->named, row_of(slot));
  in_scratch(receiver->scratch, [&] { receiver->each(receiver->named); });
  return true;
}

// search_path is pinned only while names are resolved: functions that a policy calls may rely on the caller's.
Query* analyze(const char* statement, std::span<const Oid> types, QueryEnvironment* environment) {
  const int level = use_portable_output();
  auto* parsed = static_cast<RawStmt*>(linitial(pg_parse_query(statement)));
  const List* queries =
      pg_analyze_and_rewrite_fixedparams(parsed, statement, types.data(), static_cast<int>(types.size()), environment);
  restore_settings(level);
  return static_cast<Query*>(linitial(queries));
}

// Whether a nested loop reads all of its inner side for each outer row.
bool has_blind_loop(const Plan* plan) {
  if (plan == nullptr) return false;
  check_stack_depth();
  if (IsA(plan, NestLoop) && reinterpret_cast<const NestLoop*>(plan)->nestParams == NIL) return true;
  if (IsA(plan, SubqueryScan)) return has_blind_loop(reinterpret_cast<const SubqueryScan*>(plan)->subplan);
  return has_blind_loop(plan->lefttree) || has_blind_loop(plan->righttree) ||
         (IsA(plan, Append) &&
          std::ranges::any_of(cells(reinterpret_cast<const Append*>(plan)->appendplans), [](const ListCell& cell) {
            return has_blind_loop(static_cast<const Plan*>(cell.ptr_value));
          }));
}

// A tuplestore has no index, and the tables that it meets have often just been emptied or filled. If the planner takes
// one of those for tiny, it chooses a loop whose time is the product of their sizes.
bool may_be_quadratic(const PlannedStmt& plan) {
  constexpr double kFewRows = 100;
  const auto is_large = [](const ListCell& cell) {
    const auto& entry = *static_cast<const RangeTblEntry*>(cell.ptr_value);
    return entry.rtekind == RTE_NAMEDTUPLESTORE && entry.enrtuples > kFewRows;
  };
  return std::ranges::any_of(cells(plan.rtable), is_large) &&
         (has_blind_loop(plan.planTree) || std::ranges::any_of(cells(plan.subplans), [](const ListCell& cell) {
            return has_blind_loop(static_cast<const Plan*>(cell.ptr_value));
          }));
}

PlannedStmt* plan_statement(const char* statement, std::span<const Oid> types, ParamListInfo values,
                            QueryEnvironment* environment) {
  const auto plan = [&] {
    return pg_plan_query(analyze(statement, types, environment), statement, CURSOR_OPT_PARALLEL_OK, values);
  };
  PlannedStmt* chosen = plan();
  if (!may_be_quadratic(*chosen)) return chosen;
  const int level = NewGUCNestLevel();
  set_until_restored("enable_nestloop", "off");
  // A loop that cannot be avoided now seems to cost enough for compiling.
  set_until_restored("jit", "off");
  chosen = plan();
  restore_settings(level);
  return chosen;
}

}  // namespace

void read_rows(const char* statement, std::span<const Parameter> parameters, Callback<Row> each) {
  read_slots(statement, parameters, nullptr, [&](TupleTableSlot* slot) { each({slot->tts_values, slot->tts_isnull}); });
}

void read_slots(const char* statement, std::span<const Parameter> parameters, QueryEnvironment* environment,
                Callback<TupleTableSlot*> each) {
  MemoryContext context = make_context();
  in_context(context, [&] {
    Vector<Oid> types;
    // PostgreSQL itself never passes an empty list, and Citus crashes on one.
    ParamListInfo values = nullptr;
    for (const Parameter& parameter : parameters) {
      if (values == nullptr) values = makeParamList(static_cast<int>(parameters.size()));
      values->params[types.size()] = {parameter.value, parameter.is_null, PARAM_FLAG_CONST, parameter.type};
      types.push_back(parameter.type);
    }
    PlannedStmt* plan = plan_statement(statement, types, values, environment);

    Receiver receiver{*None_Receiver, each, make_context()};
    receiver.receiveSlot = receive;
    QueryDesc* query =
        CreateQueryDesc(plan, statement, GetActiveSnapshot(), InvalidSnapshot, &receiver, values, environment, 0);
    ExecutorStart(query, 0);
    receiver.named = MakeSingleTupleTableSlot(CreateTupleDescCopy(query->tupDesc), &TTSOpsVirtual);
    compat::run_to_end(query);
    ExecutorFinish(query);
    ExecutorEnd(query);
    FreeQueryDesc(query);
  });
  MemoryContextDelete(context);
}

}  // namespace zipper
