#include "write/caller.h"

#include "pg/compat_rights.h"

namespace zipper {
namespace {

// Each result relation has its own copy of the triggers.
ResultRelInfo* result_with(const EState& estate, const Trigger* trigger) {
  for (const List* results : {estate.es_tuple_routing_result_relations, estate.es_opened_result_relations}) {
    for (const ListCell& cell : cells(results)) {
      auto* result = static_cast<ResultRelInfo*>(cell.ptr_value);
      const std::span<Trigger> triggers = triggers_of(result->ri_TrigDesc);
      if (std::ranges::any_of(triggers, [&](const Trigger& each) { return &each == trigger; })) return result;
    }
  }
  return nullptr;
}

const ModifyTable* plan_for(const PlannedStmt* statement, Index target) {
  const auto writes = [&](const void* plan) {
    return plan != nullptr && IsA(plan, ModifyTable) &&
           static_cast<const ModifyTable*>(plan)->nominalRelation == target;
  };
  if (statement == nullptr) return nullptr;
  if (writes(statement->planTree)) return reinterpret_cast<const ModifyTable*>(statement->planTree);
  for (const ListCell& cell : cells(statement->subplans)) {
    if (writes(cell.ptr_value)) return static_cast<const ModifyTable*>(cell.ptr_value);
  }
  return nullptr;
}

bool conflicts_on_start(const Table& table, const ResultRelInfo& result) {
  Relation heap = result.ri_RelationDesc;
  for (Relation index : std::span(result.ri_IndexRelationDescs, result.ri_NumIndices)) {
    if (!list_member_oid(result.ri_onConflictArbiterIndexes, RelationGetRelid(index))) continue;
    const std::span columns(&index->rd_index->indkey.values[0], index->rd_index->indnkeyatts);
    if (std::ranges::count(columns, find_column(RelationGetDescr(heap), table.settings.start_column) + 1) > 0 &&
        columns.size() == table.key.columns().size() + 1) {
      return true;
    }
  }
  return false;
}

void note_writes(Caller& caller, const Table& table, const void* plan) {
  const auto* writing = static_cast<const ModifyTable*>(plan);
  if (plan == nullptr || !IsA(plan, ModifyTable) ||
      exec_rt_fetch(writing->nominalRelation, caller.estate)->relid != table.oid) {
    return;
  }
  const auto note = [&](CmdType operation) {
    if (operation <= CMD_DELETE) caller.announces.at(operation) = true;
  };
  note(writing->operation);
  if (writing->onConflictAction == ONCONFLICT_UPDATE) note(CMD_UPDATE);
  if (writing->operation != CMD_MERGE) return;
  for (const ListCell& cell : cells(static_cast<const List*>(linitial(writing->mergeActionLists)))) {
    note(static_cast<const MergeAction*>(cell.ptr_value)->commandType);
  }
}

void note_writes(Caller& caller, const Table& table) {
  const PlannedStmt* statement = caller.estate->es_plannedstmt;
  if (statement == nullptr) {
    caller.announces[CMD_INSERT] = RelationGetRelid(caller.target) == table.oid;  // COPY
    return;
  }
  note_writes(caller, table, statement->planTree);
  for (const ListCell& cell : cells(statement->subplans)) note_writes(caller, table, cell.ptr_value);
}

}  // namespace

// An executor hook would miss a statement that has itself loaded the library, by firing the trigger. But a trigger is
// called in a child of the executor's context, and the first thing in that context is the executor's state. A model
// shows how far in it lies.
EState* executor_above(MemoryContext context) {
  static std::ptrdiff_t offset = 0;
  static const char* name = nullptr;
  if (name == nullptr) {
    EState* model = CreateExecutorState();
    offset = reinterpret_cast<char*>(model) - reinterpret_cast<char*>(model->es_query_cxt);
    name = model->es_query_cxt->name;
    FreeExecutorState(model);
  }
  MemoryContext parent = context->parent;
  if (parent == nullptr || !IsA(parent, AllocSetContext) || strcmp(parent->name, name) != 0) return nullptr;
  auto* estate = reinterpret_cast<EState*>(reinterpret_cast<char*>(parent) + offset);
  return IsA(estate, EState) && estate->es_query_cxt == parent ? estate : nullptr;
}

// The flag of row security stays set in all that the action's triggers run, but only the action itself leaves its AFTER
// triggers to the outer query.
bool is_foreign_key_action(const EState& estate) {
  return InNoForceRLSOperation() && (estate.es_top_eflags & EXEC_FLAG_SKIP_TRIGGERS) != 0;
}

// PostgreSQL writes these as: DELETE FROM ONLY "public"."t" WHERE $1 OPERATOR(pg_catalog.=) "parent"
bool is_foreign_key_action(const char* query_text) {
  const char* condition = InNoForceRLSOperation() && query_text != nullptr ? strstr(query_text, " WHERE $") : nullptr;
  return condition != nullptr && strstr(condition, " OPERATOR(") != nullptr;
}

Caller find_caller(const TriggerData& call, MemoryContext context, const Store& store) {
  EState* estate = executor_above(context);
  ResultRelInfo* result = estate != nullptr ? result_with(*estate, call.tg_trigger) : nullptr;
  // Logical replication keeps its result relations to itself, and refuses row security.
  if (result == nullptr && estate != nullptr && estate->es_plannedstmt == nullptr)
    return {estate, nullptr, call.tg_relation};
  if (result == nullptr) {
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("cannot tell which statement writes to tracked table \"%s\"", store.table().name));
  }
  const ResultRelInfo* root = result->ri_RootResultRelInfo != nullptr ? result->ri_RootResultRelInfo : result;
  Caller caller{estate, result, root->ri_RelationDesc};
  note_writes(caller, store.table());
  if (root->ri_RangeTableIndex == 0) return caller;
  caller.role = compat::checked_as(estate, exec_rt_fetch(root->ri_RangeTableIndex, estate));
  if (const ModifyTable* plan = plan_for(estate->es_plannedstmt, root->ri_RangeTableIndex)) {
    caller.operation = plan->operation;
    caller.on_conflict = plan->onConflictAction;
    caller.conflicts_on_start = plan->arbiterIndexes != NIL && conflicts_on_start(store.table(), *result);
  }
  return caller;
}

}  // namespace zipper
