// By the time an AFTER trigger fires, other triggers or the same statement may have changed the key again. So the
// history takes the key's live row, and the event only says which keys to look at.
#include "follow/row.h"

#include "catalog/restoring.h"
#include "follow/indexes.h"
#include "follow/source_heap.h"
#include "write/statement.h"

namespace zipper {
namespace {

// One heap of the followed table. A unique index holds the partition key, so a key's rows are always in one heap.
class Follower {
 public:
  Follower(Relation source, const Table& history)
      : history_(history), heap_(source, history), index_(require_key_index(source, history.settings.key)) {
    Relation index = index_open(index_, AccessShareLock);
    is_deferrable_ = !index->rd_index->indimmediate;
    index_close(index, NoLock);
  }

  bool writes_to(const Table& history) const { return &history == &history_; }
  bool may_be_kept() const { return !heap_.computes_values(); }

  void follow(const TriggerData& call) const {
    Statement& statement = Statement::begin_row(history_, Writer::Setting::kFollow);
    in_context(statement.row_context(), [&] {
      const bool is_update = TRIGGER_FIRED_BY_UPDATE(call.tg_event);
      TupleTableSlot* slot = is_update ? call.tg_newslot : call.tg_trigslot;
      const Row row = heap_.read(slot);
      const bool is_live = table_tuple_satisfies_snapshot(call.tg_relation, slot, SnapshotSelf);
      if (is_live) history_.require_key(row);
      if (is_update) {
        const Row old_row = heap_.read(call.tg_trigslot);
        if (has_key(old_row) && (!has_key(row) || !history_.key.equal(old_row, row))) {
          observe(statement, call.tg_relation, old_row, false);
        }
      }
      if (has_key(row)) observe(statement, call.tg_relation, row, is_live);
    });
    statement.end_row();
  }

 private:
  bool has_key(Row row) const { return history_.key.null_column(row) == nullptr; }

  Row find_live(Relation source, Row key) const {
    Relation index = index_open(index_, AccessShareLock);
    const int count = IndexRelationGetNumberOfKeyAttributes(index);
    ScanKey keys = equality_keys(index);
    for (int position = 0; position < count; ++position) {
      keys[position].sk_argument = key.values[heap_.history_column(index->rd_index->indkey.values[position])];
    }
    TupleTableSlot* slot = table_slot_create(source, nullptr);
    IndexScanDesc scan = compat::begin_index_scan(source, index, SnapshotSelf, count);
    index_rescan(scan, keys, count, nullptr, 0);
    const Row live = index_getnext_slot(scan, ForwardScanDirection, slot) ? history_.clone(heap_.read(slot)) : Row{};
    index_endscan(scan);
    ExecDropSingleTupleTableSlot(slot);
    index_close(index, NoLock);
    return live;
  }

  void observe(Statement& statement, Relation source, Row key, bool is_live) const {
    // The source's row lock or unique index keeps other writers from the key, unless its check is put off.
    KeyLock lock = is_deferrable_ ? KeyLock::acquire(statement.store(), key) : KeyLock();
    const Row live = is_live ? key : find_live(source, key);
    statement.evidence().refresh();
    KeyHistory history(statement.store(), statement.evidence(), key, SnapshotSelf);
    const Observation observation{history.stamp(), live ? history.add_row(live) : kAbsent, false};
    history.observe(observation);
    statement.applier().apply(history);
    lock.release();
  }

  const Table& history_;
  SourceHeap heap_;
  Oid index_;
  bool is_deferrable_;
};

// Making a Follower takes a third as long as a row does. So each connection keeps them, until one of their tables
// changes.
class Followers {
 public:
  // It lasts at least as long as `statement`.
  static Follower* find(Relation source, const Table& history, MemoryContext statement) {
    if (is_stale) renew();
    watch(history.oid);
    Follower*& kept = watch(RelationGetRelid(source));
    if (kept != nullptr && kept->writes_to(history)) return kept;

    MemoryContext own = AllocSetContextCreate(statement, "zipper follower", ALLOCSET_SMALL_SIZES);
    Follower* follower = in_context(own, [&] { return make<Follower>(source, history); });
    if (kept != nullptr) {
      is_stale = true;
    } else if (follower->may_be_kept()) {
      MemoryContextSetParent(own, context);
      kept = follower;
    }
    return follower;
  }

 private:
  struct Entry {
    Oid relation;
    Follower* follower;
  };

  static Follower*& watch(Oid relation) {
    bool found = false;
    auto* entry = static_cast<Entry*>(hash_search(entries, &relation, HASH_ENTER, &found));
    if (!found) entry->follower = nullptr;
    return entry->follower;
  }

  static void notice(Datum /*unused*/, Oid relation) {
    is_stale = is_stale || !OidIsValid(relation) || hash_search(entries, &relation, HASH_FIND, nullptr) != nullptr;
  }

  static void renew() {
    if (!std::exchange(is_registered, true)) CacheRegisterRelcacheCallback(notice, 0);
    // Running statements may still use the old ones.
    if (context != nullptr) MemoryContextSetParent(std::exchange(context, nullptr), TopTransactionContext);
    context = AllocSetContextCreate(CacheMemoryContext, "zipper followers", ALLOCSET_SMALL_SIZES);
    HASHCTL control{};
    control.keysize = sizeof(Oid);
    control.entrysize = sizeof(Entry);
    control.hcxt = context;
    entries = hash_create("zipper followers", 2, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
    is_stale = false;
  }

  static inline bool is_registered = false;
  static inline bool is_stale = true;
  static inline MemoryContext context = nullptr;
  static inline HTAB* entries = nullptr;
};

}  // namespace

void follow_row(const TriggerData& call, FmgrInfo* function) {
  if (function->fn_extra == nullptr) {
    // The history gets its own rows from the dump.
    if (fills_unfinished_table(call)) return;
    const Table* history = find_history(call.tg_relation, RowExclusiveLock);
    if (history == nullptr) return;
    function->fn_extra = Followers::find(call.tg_relation, *history, function->fn_mcxt);
  }
  static_cast<const Follower*>(function->fn_extra)->follow(call);
}

}  // namespace zipper
