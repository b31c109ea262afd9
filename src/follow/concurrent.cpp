// The copy has four phases, each of one or many short transactions:
//
// 1. Link the two tables. From here on every write gives its key a version, so only the rows that nobody writes are
//    left to copy. The history has an open gap, which is all the state that a later call needs.
// 2. Walk the source's pages. Each row that differs from its current version is locked and queued, as if it had been
//    written. A row that moves to a page behind the walk has been written, and so has its version.
// 3. For a history that had versions before, walk its pages, and close the versions whose rows are gone.
// 4. End the gap.
//
// A batch never waits for a row while it holds others, so it cannot be part of a deadlock with the application.
#include "follow/concurrent.h"

#include "catalog/actor.h"
#include "catalog/rights.h"
#include "evidence/gaps.h"
#include "follow/differences.h"
#include "follow/follow.h"
#include "follow/follower.h"
#include "follow/missed.h"
#include "follow/queue.h"
#include "follow/recording.h"
#include "follow/schema.h"
#include "follow/source_heap.h"
#include "pg/procedure.h"
#include "store/page_walk.h"
#include "store/reader.h"

namespace zipper {
namespace {

// A writer of one of these rows waits for their batch, which takes some 10 ms.
constexpr int kRowsInBatch = 1000;
constexpr long kMicrosecondsBetweenTries = 20'000;

// Runs `work` in a transaction of its own, and tells whether it did: anything else that brings the history in line,
// such as a change of the source's partitions, ends the copy.
bool in_batch(Link link, Callback<const Table&> work) {
  bool is_unfinished = false;
  in_own_transaction([&] {
    LockRelationOid(link.source, RowShareLock);
    if (link_of_source(link.source).history != link.history) {
      ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
              errmsg("the table was dropped or unfollowed while its rows were being copied"));
    }
    require_owner(link.source);
    take_turn_on(link.history);
    const Table& history = require_table(link.history, RowExclusiveLock);
    is_unfinished = find_open_gap(link.history).has_value();
    if (is_unfinished) work(history);
  });
  return is_unfinished;
}

// Runs batches on the heap until `step` says that it is done.
void walk_in_batches(Link link, Oid heap, Callback<const Table&, Relation, bool&> step) {
  for (bool is_done = false; !is_done;) {
    is_done = true;
    in_batch(link, [&](const Table& history) {
      Relation opened = try_table_open(heap, RowShareLock);
      if (opened == nullptr) return;
      // The last transaction waits for the disk. A crash before it loses only batches that are then done again.
      set_for_transaction("synchronous_commit", "off");
      step(history, opened, is_done);
      table_close(opened, NoLock);
    });
  }
}

// Queues the last of these rows, and keeps those that another transaction has locked. One that was changed or deleted
// meanwhile has been recorded by its writer.
void lock_and_queue(Relation heap, Vector<ItemPointerData>& rows, std::size_t first) {
  TupleTableSlot* slot = table_slot_create(heap, nullptr);
  const BlockNumber blocks = RelationGetNumberOfBlocks(heap);
  std::size_t kept = first;
  for (ItemPointerData tid : std::span(rows).subspan(first)) {
    if (ItemPointerGetBlockNumber(&tid) >= blocks ||
        !table_tuple_fetch_row_version(heap, &tid, GetActiveSnapshot(), slot))
      continue;
    TM_FailureData failure;
    const TM_Result result = table_tuple_lock(heap, &tid, GetActiveSnapshot(), slot, GetCurrentCommandId(true),
                                              LockTupleShare, LockWaitSkip, 0, &failure);
    if (result == TM_Ok) queue_row(heap, tid);
    if (result == TM_WouldBlock) rows[kept++] = tid;
  }
  rows.truncate(kept);
  ExecDropSingleTupleTableSlot(slot);
}

void find_differing_rows(const Table& history, Relation heap, PageWalk& walk, Vector<ItemPointerData>& differing) {
  const SourceHeap reader(heap, history);
  const Vector<Column> followed = followed_data_columns(history);
  Store store(history, AccessShareLock);
  TupleTableSlot* slot = MakeSingleTupleTableSlot(RelationGetDescr(heap), &TTSOpsHeapTuple);
  walk.step(heap, GetActiveSnapshot(), kRowsInBatch, [&](HeapTupleData& tuple) {
    const Row row = reader.read(ExecStoreHeapTuple(&tuple, slot, false));
    const StoredVersion* version = current_version(store, row, GetActiveSnapshot());
    if (version == nullptr || !same_values(followed, row, version->row)) differing.push_back(tuple.t_self);
  });
  ExecDropSingleTupleTableSlot(slot);
  store.close();
}

void copy_rows(Link link, Oid heap) {
  PageWalk walk;
  Vector<ItemPointerData> waiting;
  walk_in_batches(link, heap, [&](const Table& history, Relation opened, bool& is_done) {
    // The locks may have been a long time coming.
    PushActiveSnapshot(GetLatestSnapshot());
    if (!walk.is_on(opened)) waiting.clear();
    const std::size_t before = waiting.size();
    const bool retries = walk.is_done() && walk.is_on(opened);
    if (!retries) find_differing_rows(history, opened, walk, waiting);
    lock_and_queue(opened, waiting, retries ? before - std::min<std::size_t>(before, kRowsInBatch) : before);
    PopActiveSnapshot();
    if (retries && waiting.size() == before) pg_usleep(kMicrosecondsBetweenTries);
    is_done = walk.is_done() && waiting.empty();
  });
}

// Keeps those of the keys that have no row.
void keep_lost_keys(const Table& history, Vector<Row>& keys) {
  for_each_heap(history.follows, [&](Relation heap) {
    const Follower* follower = Follower::find(heap, history, CurrentMemoryContext);
    if (follower != nullptr) keys.erase_if([&](Row key) { return follower->find_live(heap, key, SnapshotSelf); });
  });
}

void close_at_commit(Oid history, TimestampTz time, Datum keys) {
  Stamp stamp{.time = time, .command = GetCurrentCommandId(true), .actor = current_actor(), .note = current_note()};
  record_lost_keys(history, *reinterpret_cast<Vector<Row>*>(DatumGetPointer(keys)), stamp);
}

// A key without a row has nothing to lock, so a batch that finds some keeps writers out while it checks them again.
void close_versions_without_rows(Link link, Oid heap) {
  PageWalk walk;
  walk_in_batches(link, heap, [&](const Table& history, Relation opened, bool& is_done) {
    Store store(history, AccessShareLock);
    Leaf& leaf = store.leaf(heap);
    const Row outline = make_row(history.width());
    auto* keys = make<Vector<Row>>();
    walk.step(opened, GetActiveSnapshot(), kRowsInBatch, [&](HeapTupleData& tuple) {
      leaf.deform_period(tuple, outline);
      if (!history.is_current(history.period(outline))) return;
      leaf.deform_key(tuple.t_data, outline);
      keys->push_back(in_context(TopTransactionContext, [&] { return history.clone(outline); }));
    });
    store.close();
    is_done = walk.is_done();
    keep_lost_keys(history, *keys);
    if (keys->empty()) return;
    without_queueing_writers([&] { LockRelationOid(link.history, ShareRowExclusiveLock); });
    keep_lost_keys(history, *keys);
    at_commit(link.history, close_at_commit, PointerGetDatum(keys));
  });
}

// Puts a gap of the copy's own in place of those that are open, so that writes which are missed from now on can be told
// apart. Tells whether the history may have versions whose rows are gone.
bool take_over_gaps(Oid history) {
  if (has_missed_writes(history)) {
    LockRelationOid(history, ShareRowExclusiveLock);
    replace_open_gaps(history, GetCurrentTimestamp(), kCopyingReason);
  }
  return std::ranges::any_of(open_gaps(history), [](const HistoryGap& gap) { return !gap.is_before_start(); });
}

}  // namespace

void follow_concurrently(Oid source, const FollowOptions& options) {
  Link link{source, InvalidOid};
  Vector<Oid> heaps;
  Vector<Oid> history_heaps;
  in_own_transaction([&] {
    require_owner(source);
    // This waits for a VACUUM without blocking anybody, and makes an autovacuum give way.
    LockRelationOid(source, ShareUpdateExclusiveLock);
    find_all_inheritors(source, ShareUpdateExclusiveLock, nullptr);
    bool had_versions = false;
    without_queueing_writers([&] {
      prepare_to_follow(source, options);
      link.history = follow_without_copy(source, options);
      had_versions = take_over_gaps(link.history);
    });
    for (const Oid heap : heaps_of(source)) heaps.push_back(heap);
    for (const Oid heap : had_versions ? heaps_of(link.history) : Vector<Oid>()) history_heaps.push_back(heap);
  });
  for (const Oid heap : heaps) copy_rows(link, heap);
  for (const Oid heap : history_heaps) close_versions_without_rows(link, heap);
  in_batch(link, [&](const Table& /*history*/) {
    if (!has_missed_writes(link.history)) return end_gap_at_commit(link);
    ereport(
        ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
        errmsg("table \"%s\" was written with its triggers off while its rows were being copied", get_rel_name(source)),
        errhint("Call zipper_follow_concurrently again."));
  });
}

}  // namespace zipper
