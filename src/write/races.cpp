#include "write/races.h"

#include "catalog/settings.h"
#include "pg/compat_walk.h"
#include "write/successor.h"

namespace zipper {
namespace {

bool is_versioned(Relation relation) {
  const Trigger* trigger = relation != nullptr ? find_trigger(relation, "version_row") : nullptr;
  return trigger != nullptr && is_enabled(*trigger);
}

std::optional<ItemPointerData> tid_in(TupleTableSlot* slot, AttrNumber column) {
  bool is_null = false;
  const Datum tid = slot_getattr(slot, column, &is_null);
  return is_null ? std::nullopt : std::optional(*reinterpret_cast<ItemPointer>(DatumGetPointer(tid)));
}

// Stands between a node that writes or locks rows and the one that gives them. When the former asks for a row, it is
// done with the last.
class Watch {
 public:
  static void start(PlanState* node) {
    // A walk of the plan may reach a subplan twice.
    for (const Watch* watch = innermost; watch != nullptr; watch = watch->outer_) {
      if (watch->node_ == node) return;
    }
    MemoryContext context = node->state->es_query_cxt;
    Watch* watch = in_context(context, [&] { return make<Watch>(node); });
    watch->outer_ = std::exchange(innermost, watch);
    watch->ending_ = {[](void* ended) {
                        Watch** link = &innermost;
                        while (*link != ended) link = &(*link)->outer_;
                        *link = (*link)->outer_;
                      },
                      watch, nullptr};
    MemoryContextRegisterResetCallback(context, &watch->ending_);
    ExecSetExecProcNode(outerPlanState(node), [](PlanState* source) {
      Watch* own = innermost;
      while (outerPlanState(own->node_) != source) own = own->outer_;
      return own->next_row();
    });
    if (!IsA(node, LockRowsState)) return;
    // Its caller may take one row and never ask for the next.
    ExecSetExecProcNode(node, [](PlanState* locking) {
      Watch* own = innermost;
      while (own->node_ != locking) own = own->outer_;
      TupleTableSlot* row = own->run_(locking);
      own->forget_key_shares();
      own->check_given();
      return row;
    });
  }

  explicit Watch(PlanState* node)
      : node_(node), run_(node->ExecProcNodeReal), read_(outerPlanState(node)->ExecProcNodeReal) {}

 private:
  struct Place {
    Relation heap;
    ItemPointerData tid;
    bool shares_key;
  };

  ModifyTableState* writing() const {
    return IsA(node_, ModifyTableState) ? reinterpret_cast<ModifyTableState*>(node_) : nullptr;
  }

  TupleTableSlot* next_row() {
    check_given();
    for (;;) {
      TupleTableSlot* slot = read_(outerPlanState(node_));
      if (TupIsNull(slot)) return slot;
      if (writing() == nullptr) return note_locked(slot);
      ResultRelInfo* result = result_for(slot);
      const std::optional<ItemPointerData> tid = result != nullptr ? tid_in(slot, result->ri_RowIdAttNo) : std::nullopt;
      if (!tid) return slot;
      // A MERGE locks only the rows for which it has an action.
      if (writing()->operation == CMD_MERGE) {
        given_.push_back({result->ri_RelationDesc, *tid, false});
        return slot;
      }
      if (TupleTableSlot* row = lock_current(result, *tid, slot)) return row;
    }
  }

  // nullptr for a source row of a MERGE that matches nothing.
  ResultRelInfo* result_for(TupleTableSlot* slot) const {
    if (!AttributeNumberIsValid(writing()->mt_resultOidAttno)) return writing()->resultRelInfo;
    bool is_null = false;
    const Datum heap = slot_getattr(slot, writing()->mt_resultOidAttno, &is_null);
    return is_null ? nullptr : ExecLookupResultRelByOid(writing(), DatumGetObjectId(heap), false, false);
  }

  // The executor would follow the row to its closed version and keep that locked, which the key's next writer may
  // need. Returns the row to write, or nullptr for none.
  TupleTableSlot* lock_current(ResultRelInfo* result, ItemPointerData tid, TupleTableSlot* slot) {
    EState* estate = node_->state;
    Relation heap = result->ri_RelationDesc;
    EPQState* recheck = &writing()->mt_epqstate;
    TupleTableSlot* version = EvalPlanQualSlot(recheck, heap, result->ri_RangeTableIndex);
    const LockTupleMode mode =
        writing()->operation == CMD_DELETE ? LockTupleExclusive : ExecUpdateLockMode(estate, result);
    bool raced = false;
    for (;; raced = true) {
      TM_FailureData failure;
      const TM_Result locked = table_tuple_lock(heap, &tid, estate->es_snapshot, version, estate->es_output_cid, mode,
                                                LockWaitBlock, 0, &failure);
      if (locked != TM_Updated && locked != TM_Deleted) break;
      const Race race = find_race(heap, tid);
      if (!race.is_lost) break;
      if (!race.successor) return nullptr;
      if (race.successor->heap != RelationGetRelid(heap)) refuse_race(heap);
      tid = race.successor->tid;
    }
    if (!raced) return slot;

    // As the executor does for a row that was updated: the statement's conditions and values are worked out anew.
    EvalPlanQualSetSlot(recheck, slot);
    TupleTableSlot* row = EvalPlanQual(recheck, heap, result->ri_RangeTableIndex, version);
    if (TupIsNull(row)) return nullptr;
    if (again_ == nullptr) again_ = ExecInitExtraTupleSlot(estate, slot->tts_tupleDescriptor, slot->tts_ops);
    return ExecCopySlot(again_, row);
  }

  TupleTableSlot* note_locked(TupleTableSlot* slot) {
    for (const ListCell& cell : cells(reinterpret_cast<LockRowsState*>(node_)->lr_arowMarks)) {
      const auto* mark = static_cast<const ExecAuxRowMark*>(cell.ptr_value);
      const ExecRowMark& locked = *mark->rowmark;
      bool is_null = false;
      if (locked.rti != locked.prti && DatumGetObjectId(slot_getattr(slot, mark->toidAttNo, &is_null)) != locked.relid)
        continue;
      if (const std::optional<ItemPointerData> tid = tid_in(slot, mark->ctidAttNo))
        given_.push_back({locked.relation, *tid, locked.markType == ROW_MARK_KEYSHARE});
    }
    return slot;
  }

  // A foreign key's check is content with the closed version.
  void forget_key_shares() {
    given_.truncate(std::remove_if(given_.begin(), given_.end(), [](const Place& place) { return place.shares_key; }) -
                    given_.begin());
  }

  void check_given() {
    for (const Place& place : given_) {
      const Race race = find_race(place.heap, place.tid);
      if (race.successor && !race.successor->is_reached) refuse_race(place.heap);
    }
    given_.clear();
  }

  static inline Watch* innermost = nullptr;

  PlanState* node_;
  ExecProcNodeMtd run_;
  ExecProcNodeMtd read_;
  Watch* outer_ = nullptr;
  MemoryContextCallback ending_{};
  TupleTableSlot* again_ = nullptr;
  Vector<Place> given_;
};

void watch_if_writing(PlanState* node) {
  const auto* writing = reinterpret_cast<ModifyTableState*>(node);
  if (IsA(node, ModifyTableState) && writing->operation != CMD_INSERT &&
      is_versioned(writing->rootResultRelInfo->ri_RelationDesc) &&
      AttributeNumberIsValid(writing->resultRelInfo->ri_RowIdAttNo)) {
    Watch::start(node);
  }
}

bool watch_if_locking(PlanState* node, void* /*unused*/) {
  if (IsA(node, LockRowsState) &&
      std::ranges::any_of(cells(reinterpret_cast<LockRowsState*>(node)->lr_arowMarks), [](const ListCell& cell) {
        return is_versioned(static_cast<const ExecAuxRowMark*>(cell.ptr_value)->rowmark->relation);
      })) {
    Watch::start(node);
  }
  return compat::walk_plan(node, watch_if_locking);
}

}  // namespace

void watch_for_races(const QueryDesc& query) {
  // At the stricter levels, PostgreSQL refuses any such row itself.
  if (IsolationUsesXactSnapshot()) return;
  watch_if_writing(query.planstate);
  for (const ListCell& cell : cells(query.estate->es_auxmodifytables)) {
    watch_if_writing(static_cast<PlanState*>(cell.ptr_value));
  }
  if (query.plannedstmt->rowMarks != NIL) watch_if_locking(query.planstate, nullptr);
}

}  // namespace zipper
