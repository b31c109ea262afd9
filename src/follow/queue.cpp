#include "follow/queue.h"

#include "catalog/actor.h"
#include "follow/commit_clock.h"
#include "follow/link.h"
#include "follow/recording.h"
#include "follow/upkeep.h"
#include "journal/pending.h"
#include "pg/internal_names.h"

namespace zipper {
namespace {

// All that a savepoint has to bring back.
struct Progress {
  // How many changes have reached the history, and the time at which they were written.
  int64 written = 0;
  TimestampTz written_at = DT_NOBEGIN;
  // The history's triggers may read it meanwhile.
  bool is_being_written = false;
  // The innermost subtransaction that can bring back an earlier state.
  SubTransactionId saved_in = InvalidSubTransactionId;
};

}  // namespace

struct Queue {
  Oid history;
  bool is_partitioned;
  Changes changes;
  Progress progress{};

  bool is_flushed() const { return progress.written == changes.size(); }
};

namespace {

struct Saved {
  Queue* queue;
  int64 size;
  Progress progress;
  SubTransactionId subtransaction;
};

struct Action {
  CommitAction run;
  Oid history;
  Datum argument;
  SubTransactionId subtransaction;
};

// What a subtransaction has added lies at the end of `saved` and of `actions`.
struct Transaction {
  Vector<Queue*> queues;
  Vector<Saved> saved;
  Vector<Action> actions;
  // A vector may take twice what it holds, and three times while it grows.
  int64 room = int64{work_mem} * 1024 / 3 / static_cast<int64>(sizeof(Change));
  bool is_committing = false;
  // These two are for the commit, and as in a Stamp.
  TimestampTz time = provisional_time();
  TimestampTz overtaken = DT_NOBEGIN;
};

Transaction* transaction = nullptr;

Transaction& current_transaction() {
  if (transaction == nullptr) transaction = in_context(TopTransactionContext, [] { return make<Transaction>(); });
  return *transaction;
}

Queue* find_queue(Oid history) {
  if (transaction == nullptr) return nullptr;
  Queue** found = std::ranges::find(transaction->queues, history, &Queue::history);
  return found != transaction->queues.end() ? *found : nullptr;
}

Queue& queue_of(Oid history) {
  if (Queue* queue = find_queue(history)) return *queue;
  Transaction& own = current_transaction();
  const bool is_partitioned = get_rel_relkind(history) == RELKIND_PARTITIONED_TABLE;
  own.queues.push_back(in_context(TopTransactionContext, [&] {
    return make<Queue>(Queue{history, is_partitioned, Changes(&own.room)});
  }));
  return *own.queues.back();
}

// Call it before any change to the queue.
void save(Queue& queue) {
  const SubTransactionId current = GetCurrentSubTransactionId();
  if (current == TopSubTransactionId || queue.progress.saved_in == current) return;
  transaction->saved.push_back({&queue, queue.changes.size(), queue.progress, current});
  queue.progress.saved_in = current;
}

void add(Queue& queue, Change::Kind kind, int32 heap, ItemPointerData tid, bool is_signed) {
  save(queue);
  const Author author{GetUserId(), InSecurityRestrictedOperation(), namespace_search_path,
                      is_signed ? current_actor() : nullptr, is_signed ? current_note() : nullptr};
  queue.changes.push_back({tid, kind, heap, queue.changes.place_of(author), GetCurrentCommandId(true)});
}

bool records_actors(const Table& history) { return history.settings.audit || history.settings.journal; }

// A transaction may have declared itself read-only after its writes.
void with_writes_allowed(Callback<> work) {
  const bool was_read_only = std::exchange(XactReadOnly, false);
  const bool needs_snapshot = !ActiveSnapshotSet();
  if (needs_snapshot) PushActiveSnapshot(GetTransactionSnapshot());
  work();
  if (needs_snapshot) PopActiveSnapshot();
  XactReadOnly = was_read_only;
}

bool needs_restamp(const Queue& queue) {
  return queue.progress.written > 0 && queue.progress.written_at != transaction->time;
}

// Writes the changes before `end`.
void write(Queue& queue, int64 end) {
  const bool restamps = needs_restamp(queue);
  save(queue);
  queue.progress.is_being_written = true;
  Stamp stamp{.time = transaction->time, .abandoned = queue.progress.written_at};
  MemoryContext context = make_context();
  in_context(context, [&] {
    with_writes_allowed([&] {
      if (restamps) restamp_changes(queue.history, queue.changes, queue.progress.written, stamp);
      if (end > queue.progress.written)
        record_changes(queue.history, queue.changes, queue.progress.written, end, stamp);
    });
  });
  MemoryContextDelete(context);
  queue.progress = {end, stamp.time, false, queue.progress.saved_in};
  if (!transaction->is_committing) return;
  transaction->overtaken = std::max(transaction->overtaken, stamp.overtaken);
  // All later transactions would be dated after it.
  if (stamp.overtaken > std::max(stamp.time, GetCurrentTransactionStartTimestamp()) + 2 * USECS_PER_DAY) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("history \"%s\" has a version of %s, far ahead of the clock", get_rel_name(queue.history),
                   timestamptz_to_str(stamp.overtaken)),
            errhint("Check the server's clock. If the version is scheduled, call zipper_track on the history again."));
  }
}

void flush(Queue& queue, CommandId before) {
  if (queue.progress.is_being_written || IsInParallelMode()) return;
  int64 end = queue.progress.written;
  while (end < queue.changes.size() && queue.changes[end].command < before) ++end;
  if (end > queue.progress.written) write(queue, end);
}

// In two steps, as the running statement must see the versions of earlier ones, and not its own.
void flush(Queue& queue) {
  if (ActiveSnapshotSet()) flush(queue, GetActiveSnapshot()->curcid);
  flush(queue, InvalidCommandId);
}

// The triggers of a history may write to followed tables, now or deferred. Tells whether anything was written.
bool write_all() {
  bool has_written = false;
  // NOLINTNEXTLINE(modernize-loop-convert): a write may add queues.
  for (std::size_t place = 0; place < transaction->queues.size(); ++place) {
    Queue& queue = *transaction->queues[place];
    if (queue.is_flushed() && !needs_restamp(queue)) continue;
    write(queue, queue.changes.size());
    has_written = true;
  }
  if (has_written) AfterTriggerFireDeferred();
  return has_written;
}

void commit() {
  Transaction& own = *transaction;
  const bool has_work = !own.actions.empty() ||
                        std::ranges::any_of(own.queues, [](const Queue* queue) { return queue->changes.size() > 0; });
  // The transaction may have dropped the extension.
  if (!has_work || !OidIsValid(find_internal_relation("commit_clock"))) return;
  CommandCounterIncrement();
  own.is_committing = true;
  own.time = draw_commit_time(DT_NOBEGIN);
  for (std::size_t done = 0;;) {
    CHECK_FOR_INTERRUPTS();
    if (write_all()) continue;
    if (own.overtaken >= own.time) {
      // A history is ahead of the counter, as after a restore on a server whose clock is behind.
      own.time = draw_commit_time(own.overtaken);
    } else if (done < own.actions.size()) {
      const Action action = own.actions[done++];
      action.run(action.history, own.time, action.argument);
      CommandCounterIncrement();
    } else {
      break;
    }
  }
  store_pending_loads();
}

void at_transaction_end(XactEvent event, void* /*unused*/) {
  if (transaction == nullptr) return;
  if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE) {
    with_writes_allowed([] { commit(); });
    for (Queue* queue : transaction->queues) queue->changes.close();
  }
  transaction = nullptr;
}

void roll_back(SubTransactionId ended) {
  Vector<Saved>& saved = transaction->saved;
  for (; !saved.empty() && saved.back().subtransaction >= ended; saved.truncate(saved.size() - 1)) {
    saved.back().queue->changes.truncate(saved.back().size);
    saved.back().queue->progress = saved.back().progress;
  }
  Vector<Action>& actions = transaction->actions;
  while (!actions.empty() && actions.back().subtransaction >= ended) actions.truncate(actions.size() - 1);
}

// The parent needs only its oldest state of each queue, so many savepoints take no more memory than one.
void release(SubTransactionId ended, SubTransactionId parent) {
  Vector<Saved>& saved = transaction->saved;
  Saved* kept = saved.end();
  while (kept != saved.begin() && (kept - 1)->subtransaction >= ended) --kept;
  for (Saved each : std::span(kept, saved.end())) {
    each.queue->progress.saved_in = each.subtransaction = parent;
    if (parent != TopSubTransactionId && each.progress.saved_in != parent) *kept++ = each;
  }
  saved.truncate(kept - saved.begin());
}

void at_subtransaction_end(SubXactEvent event, SubTransactionId ended, SubTransactionId parent, void* /*unused*/) {
  if (transaction == nullptr) return;
  if (event == SUBXACT_EVENT_ABORT_SUB) roll_back(ended);
  if (event == SUBXACT_EVENT_COMMIT_SUB) release(ended, parent);
}

// Between zipper's own changes to their definitions, a history need not fit its source.
bool may_flush_unasked() { return transaction != nullptr && !is_upkeep(); }

bool is_part_of_history(Oid relation, const Queue& queue) {
  return relation == queue.history || (queue.is_partitioned && get_rel_relispartition(relation) &&
                                       list_member_oid(get_partition_ancestors(relation), queue.history));
}

}  // namespace

// Callbacks run in the reverse of their order, so this one comes after all that zipper registers later.
void install_queue_callbacks() {
  RegisterXactCallback(at_transaction_end, nullptr);
  RegisterSubXactCallback(at_subtransaction_end, nullptr);
  before_opening_store = [](Oid table) {
    if (may_flush_unasked()) flush_history(table);
  };
}

RowQueue::RowQueue(Relation heap, const Table& history)
    : queue_(&queue_of(history.oid)),
      heap_(queue_->changes.place_of(ChangedHeap{RelationGetRelid(heap), heap->rd_rel->relfilenode})),
      is_signed_(records_actors(history)) {}

void RowQueue::add(Change::Kind kind, ItemPointerData tid) const { zipper::add(*queue_, kind, heap_, tid, is_signed_); }

void queue_row(Relation heap, const ItemPointerData& tid) {
  if (const Table* history = find_history(heap, RowExclusiveLock))
    RowQueue(heap, *history).add(Change::Kind::kNewRow, tid);
}

void queue_change(const Table& history, Change::Kind kind) {
  find_all_inheritors(history.oid, ShareRowExclusiveLock, nullptr);
  // The versions are written as by this command, which must be later than one that has rewritten the history.
  CommandCounterIncrement();
  add(queue_of(history.oid), kind, 0, {}, true);
}

void at_commit(Oid history, CommitAction action, Datum argument) {
  current_transaction().actions.push_back({action, history, argument, GetCurrentSubTransactionId()});
}

void flush_history(Oid history) {
  if (Queue* queue = find_queue(history)) flush(*queue);
}

void flush_histories() {
  for (std::size_t place = 0; transaction != nullptr && place < transaction->queues.size(); ++place) {
    flush(*transaction->queues[place]);
  }
}

void flush_for_snapshot(Oid relation, Snapshot snapshot) {
  for (std::size_t place = 0; may_flush_unasked() && place < transaction->queues.size(); ++place) {
    Queue& queue = *transaction->queues[place];
    if (!queue.is_flushed() && (!OidIsValid(relation) || is_part_of_history(relation, queue)))
      flush(queue, snapshot->curcid);
  }
}

bool has_queued_changes() { return transaction != nullptr; }

bool is_writing_for_commit() { return transaction != nullptr && transaction->is_committing; }

}  // namespace zipper
