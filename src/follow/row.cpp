#include "follow/row.h"

#include "catalog/restoring.h"
#include "follow/follower.h"
#include "follow/link.h"
#include "follow/queue.h"
#include "write/caller.h"

extern "C" {
#include <executor/execExpr.h>
}

namespace zipper {
namespace {

bool is_own(TupleTableSlot* row) {
  bool is_null = false;
  return TransactionIdIsCurrentTransactionId(
      DatumGetTransactionId(slot_getsysattr(row, MinTransactionIdAttributeNumber, &is_null)));
}

// What a statement keeps for one heap.
struct FollowedHeap {
  // Empty if the rows are to be passed over.
  std::optional<RowQueue> queue;
  const Follower* follower = nullptr;
  // For the condition: it has the old row as its inner one, and the new row as its outer one.
  const ExprContext* rows = nullptr;

  void add(TupleTableSlot* old_row, TupleTableSlot* new_row) const {
    if (!queue) return;
    const bool keeps_key = old_row != nullptr && new_row != nullptr && follower->have_identical_keys(old_row, new_row);
    if (old_row != nullptr && !keeps_key) queue->add(Change::Kind::kLostRow, old_row->tts_tid);
    if (new_row != nullptr)
      queue->add(keeps_key && !is_own(old_row) ? Change::Kind::kUpdatedRow : Change::Kind::kNewRow, new_row->tts_tid);
  }
};

FollowedHeap* prepare(const TriggerData& call, MemoryContext context) {
  auto* heap = in_context(context, [] { return make<FollowedHeap>(); });
  // A row that moves between partitions is also shown to their parent. A restored history gets its rows from the dump.
  if (call.tg_relation->rd_rel->relkind != RELKIND_RELATION || fills_unfinished_table(call)) return heap;
  const Table* history = find_history(call.tg_relation, RowExclusiveLock);
  heap->follower = history != nullptr ? Follower::find(call.tg_relation, *history, context) : nullptr;
  if (heap->follower != nullptr) heap->queue.emplace(call.tg_relation, *history);
  return heap;
}

bool starts_with_call(ExprState* condition, FunctionCallInfo call) {
  return condition != nullptr && ExecEvalStepOp(condition, &condition->steps[0]) == EEOP_FUNCEXPR &&
         condition->steps[0].d.func.fcinfo_data == call;
}

// The relation for which the executor is evaluating the call, as the condition of zipper's trigger.
Relation relation_with_condition(const EState& estate, FunctionCallInfo call) {
  for (const List* results : {estate.es_opened_result_relations, estate.es_tuple_routing_result_relations}) {
    for (int place = list_length(results) - 1; place >= 0; --place) {
      const auto& result = *static_cast<ResultRelInfo*>(list_nth(results, place));
      const std::span<Trigger> triggers = triggers_of(result.ri_TrigDesc);
      for (std::size_t index = 0; index < triggers.size(); ++index) {
        if (!starts_with_call(result.ri_TrigWhenExprs[index], call)) continue;
        const bool is_ours = TRIGGER_FOR_ROW(triggers[index].tgtype) && TRIGGER_FOR_AFTER(triggers[index].tgtype) &&
                             is_zipper_trigger(triggers[index], "follow_row");
        return is_ours ? result.ri_RelationDesc : nullptr;
      }
    }
  }
  return nullptr;
}

}  // namespace

void follow_row(const TriggerData& call, FmgrInfo* function) {
  if (function->fn_extra == nullptr) function->fn_extra = prepare(call, function->fn_mcxt);
  const bool is_insert = TRIGGER_FIRED_BY_INSERT(call.tg_event);
  TupleTableSlot* successor = TRIGGER_FIRED_BY_UPDATE(call.tg_event) ? call.tg_newslot : nullptr;
  static_cast<const FollowedHeap*>(function->fn_extra)
      ->add(is_insert ? nullptr : call.tg_trigslot, is_insert ? call.tg_trigslot : successor);
}

bool follow_row_in_condition(FunctionCallInfo call) {
  auto* heap = static_cast<FollowedHeap*>(call->flinfo->fn_extra);
  if (heap == nullptr) {
    const EState* estate = executor_above(CurrentMemoryContext);
    TriggerData trigger{};
    trigger.tg_relation = estate != nullptr ? relation_with_condition(*estate, call) : nullptr;
    if (trigger.tg_relation == nullptr) return false;
    const ExprContext* rows = estate->es_per_tuple_exprcontext;
    trigger.tg_event = rows->ecxt_innertuple == nullptr ? TRIGGER_EVENT_INSERT : TRIGGER_EVENT_UPDATE;
    call->flinfo->fn_extra = heap = prepare(trigger, call->flinfo->fn_mcxt);
    heap->rows = rows;
  }
  heap->add(heap->rows->ecxt_innertuple, heap->rows->ecxt_outertuple);
  return true;
}

}  // namespace zipper
