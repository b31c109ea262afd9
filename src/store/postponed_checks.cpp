#include "store/postponed_checks.h"

namespace zipper {

void PostponedChecks::add(const ResultRelInfo& target, ItemPointerData row, const List* indexes) {
  if (indexes == NIL) return;
  for (Relation index : std::span(target.ri_IndexRelationDescs, target.ri_NumIndices)) {
    // A deferrable constraint has its own trigger.
    if (index->rd_index->indimmediate && list_member_oid(indexes, RelationGetRelid(index))) {
      checks_.push_back({target.ri_RelationDesc, RelationGetRelid(index), row});
    }
  }
}

// Calls the function behind that trigger.
void PostponedChecks::run() const {
  MemoryContext scratch = make_context();
  for (const Check& check : checks_) {
    CHECK_FOR_INTERRUPTS();
    in_context(scratch, [&] {
      Trigger trigger{};
      trigger.tgconstrindid = check.index;
      TriggerData call{};
      call.type = T_TriggerData;
      call.tg_event = TRIGGER_EVENT_INSERT | TRIGGER_EVENT_ROW;  // AFTER has no bit
      call.tg_relation = check.relation;
      call.tg_trigger = &trigger;
      call.tg_trigslot = MakeTupleTableSlot(nullptr, &TTSOpsVirtual);
      call.tg_trigslot->tts_tid = check.row;
      FunctionCallInfoBaseData* arguments = static_cast<FunctionCallInfo>(palloc0(SizeForFunctionCallInfo(0)));
      arguments->context = reinterpret_cast<Node*>(&call);
      unique_key_recheck(arguments);
    });
    MemoryContextReset(scratch);
  }
  MemoryContextDelete(scratch);
}

}  // namespace zipper
