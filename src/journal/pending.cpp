#include "journal/pending.h"

#include "catalog/actor.h"
#include "records/ledger.h"

namespace zipper {
namespace {

// What a subtransaction has added to an older load, and takes out again if it aborts.
struct Tally {
  PendingLoad* pending;
  SubTransactionId subtransaction;
  EditCounts edits;
};

// Both are in the order of their making, so what a subtransaction made lies at their ends.
struct Transaction {
  Vector<PendingLoad*> loads;
  Vector<Tally> tallies;
};

Transaction* transaction = nullptr;
bool callbacks_registered = false;

// nullptr if the table has been dropped since, or has lost its journal.
const Table* journaled_table(Oid relation) {
  const Table* table = find_table(relation, AccessShareLock);
  return table != nullptr && table->settings.journal ? table : nullptr;
}

// A load that the origin does not know of gets a later seq than it has given, and so must those that follow.
void store_on_shard(Oid shard, std::span<JournalLoad> loads) {
  const Vector<Commit> commits = origin_commits();
  int64 last = 0;
  for (JournalLoad& load : loads) {
    const Commit* given = std::ranges::lower_bound(commits, load.id, {}, &Commit::load);
    const bool fits = given != commits.end() && given->load == load.id && given->seq > last;
    const Commit commit = fits ? *given : commit_on_coordinator(load.id);
    last = load.seq = commit.seq;
    load.committed_at = commit.at;
    store_load(shard, load);
  }
}

// The lock is not held until the commit, so transactions flush their commits together. One may then become visible
// just before another with a lower seq, which is why readers ask first_unsettled().
void store_all() {
  Vector<Oid> relations;
  for (const PendingLoad* pending : transaction->loads) {
    if (std::ranges::find(relations, pending->relation) == relations.end()) relations.push_back(pending->relation);
  }
  PushActiveSnapshot(GetTransactionSnapshot());

  for (const Oid relation : relations) {
    const Table* table = journaled_table(relation);
    if (table == nullptr) continue;
    const Vector<JournalLoad> loads = pending_loads(relation);
    if (table->shard_id != 0) {
      store_on_shard(relation, loads);
      continue;
    }
    LockRelationOid(record_home(relation).heap, RowExclusiveLock);
    lock_load_ids();
    const TimestampTz now = GetCurrentTimestamp();
    for (JournalLoad& load : loads) {
      load.seq = draw_load_id();
      load.committed_at = now;
      store_load(relation, load);
    }
    unlock_load_ids();
  }
  PopActiveSnapshot();
}

void at_transaction_end(XactEvent event, void* /*unused*/) {
  if (event == XACT_EVENT_PRE_COMMIT || event == XACT_EVENT_PRE_PREPARE) store_pending_loads();
  transaction = nullptr;
}

// Hands a released subtransaction's counts to its parent, so that many savepoints take no more memory than one.
void fold_tallies(SubTransactionId ended, SubTransactionId parent) {
  Vector<Tally>& tallies = transaction->tallies;
  std::size_t first_ended = tallies.size();
  while (first_ended > 0 && tallies[first_ended - 1].subtransaction >= ended) --first_ended;
  std::size_t first_of_parent = first_ended;
  while (first_of_parent > 0 && tallies[first_of_parent - 1].subtransaction == parent) --first_of_parent;
  Tally* end = tallies.begin() + first_ended;
  for (const Tally tally : std::span(end, tallies.end())) {
    // If the parent aborts, such a load goes as a whole.
    if (tally.pending->subtransaction >= parent) continue;
    Tally* own = std::ranges::find(tallies.begin() + first_of_parent, end, tally.pending, &Tally::pending);
    if (own == end) *end++ = {tally.pending, parent, {}};
    own->edits += tally.edits;
  }
  tallies.truncate(end - tallies.begin());
}

void at_subtransaction_end(SubXactEvent event, SubTransactionId ended, SubTransactionId parent, void* /*unused*/) {
  if (transaction != nullptr && event == SUBXACT_EVENT_COMMIT_SUB) fold_tallies(ended, parent);
  if (transaction == nullptr || event != SUBXACT_EVENT_ABORT_SUB) return;
  auto& [loads, tallies] = *transaction;
  for (; !tallies.empty() && tallies.back().subtransaction >= ended; tallies.truncate(tallies.size() - 1)) {
    const EditCounts& edits = tallies.back().edits;
    tallies.back().pending->load.edits += {-edits.added, -edits.changed, -edits.removed};
  }
  while (!loads.empty() && loads.back()->subtransaction >= ended) loads.truncate(loads.size() - 1);
}

const char* copy_of(const char* text) { return text == nullptr ? nullptr : pstrdup(text); }

}  // namespace

PendingLoad& begin_pending(const Table& table, const char* action, int64 id) {
  if (!callbacks_registered) {
    RegisterXactCallback(at_transaction_end, nullptr);
    RegisterSubXactCallback(at_subtransaction_end, nullptr);
    callbacks_registered = true;
  }
  in_context(TopTransactionContext, [&] {
    if (transaction == nullptr) transaction = make<Transaction>();
    const JournalLoad load{.id = id,
                           .action = action,
                           .role = GetUserNameFromId(GetUserId(), false),
                           .actor = copy_of(actor_for(table)),
                           .note = copy_of(note_for(table)),
                           .ranked_by = ranking_of(table),
                           .uncompared = uncompared_of(table)};
    transaction->loads.push_back(make<PendingLoad>(PendingLoad{table.oid, load, GetCurrentSubTransactionId()}));
  });
  return *transaction->loads.back();
}

void store_pending_loads() {
  if (transaction != nullptr) store_all();
  transaction = nullptr;
}

PendingLoad* last_pending(Oid relation) {
  for (std::size_t index = transaction != nullptr ? transaction->loads.size() : 0; index-- > 0;) {
    if (transaction->loads[index]->relation == relation) return transaction->loads[index];
  }
  return nullptr;
}

void count_edits(PendingLoad& pending, const EditCounts& edits) {
  Vector<Tally>& tallies = transaction->tallies;
  const SubTransactionId current = GetCurrentSubTransactionId();
  pending.load.edits += edits;
  if (pending.subtransaction >= current) return;
  if (tallies.empty() || tallies.back().pending != &pending || tallies.back().subtransaction != current) {
    tallies.push_back({&pending, current, {}});
  }
  tallies.back().edits += edits;
}

Vector<JournalLoad> pending_loads(Oid relation) {
  Vector<JournalLoad> loads;
  for (const PendingLoad* pending : transaction != nullptr ? transaction->loads : Vector<PendingLoad*>()) {
    if (pending->relation != relation) continue;
    if (pending->load.is(kStartAction)) {
      loads.clear();
    } else {
      loads.push_back(pending->load);
    }
  }
  return loads;
}

LoadsBackward::LoadsBackward(const Table& table, Snapshot snapshot)
    : table_(table), own_(pending_loads(table.oid)), committed_(table, snapshot) {}

const JournalLoad& LoadsBackward::next() {
  if (!own_.empty()) {
    own_.truncate(own_.size() - 1);
    return *own_.end();
  }
  const JournalLoad* load = committed_.next(BackwardScanDirection);
  if (load == nullptr) refuse_lost_journal(table_);
  return *load;
}

}  // namespace zipper
