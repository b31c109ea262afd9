#include "catalog/query.h"

namespace zipper {
namespace {

struct Receiver : DestReceiver {
  Callback<TupleTableSlot*> each;
  MemoryContext scratch;
};

bool receive(TupleTableSlot* slot, DestReceiver* destination) {
  const auto* receiver = static_cast<Receiver*>(destination);
  slot_getallattrs(slot);
  in_scratch(receiver->scratch, [&] { receiver->each(slot); });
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
    ParamListInfo values = parameters.empty() ? nullptr : makeParamList(static_cast<int>(parameters.size()));
    for (const Parameter& parameter : parameters) {
      values->params[types.size()] = {parameter.value, parameter.is_null, PARAM_FLAG_CONST, parameter.type};
      types.push_back(parameter.type);
    }
    PlannedStmt* plan =
        pg_plan_query(analyze(statement, types, environment), statement, CURSOR_OPT_PARALLEL_OK, values);

    Receiver receiver{*None_Receiver, each, make_context()};
    receiver.receiveSlot = receive;
    QueryDesc* query =
        CreateQueryDesc(plan, statement, GetActiveSnapshot(), InvalidSnapshot, &receiver, values, environment, 0);
    ExecutorStart(query, 0);
    compat::run_to_end(query);
    ExecutorFinish(query);
    ExecutorEnd(query);
    FreeQueryDesc(query);
  });
  MemoryContextDelete(context);
}

}  // namespace zipper
