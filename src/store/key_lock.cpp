#include "store/key_lock.h"

namespace zipper {
namespace {

// pg_advisory_lock uses 1 and 2.
constexpr uint16 kKeyLockClass = 0x7a70;
constexpr uint16 kClosedKeysClass = 0x7a71;

using Newest = std::optional<StoredVersion>;

// With a dirty snapshot, stops at a row that another transaction is writing, and leaves its id in the snapshot.
Newest find_newest(Store& store, std::span<Leaf* const> leaves, Row key, bool only_current, Snapshot snapshot) {
  Newest newest;
  for (Leaf* leaf : leaves) {
    TupleTableSlot* slot = leaf->read_slot();
    if (only_current) leaf->seek(key, true, snapshot);
    if (!(only_current ? leaf->next(BackwardScanDirection) : leaf->find_last(key, snapshot))) continue;
    const StoredVersion version = take_version(store.table(), *leaf, slot);
    ExecClearTuple(slot);
    if (!only_current && version.is_own()) leaf->guesses.last_end = version.period.end;
    if (snapshot->snapshot_type == SNAPSHOT_DIRTY && (snapshot->xmin | snapshot->xmax) != InvalidTransactionId) {
      return version;
    }
    if (!newest || version.period.end > newest->period.end) newest = version;
  }
  return newest;
}

bool is_same_row(Newest left, Newest right) {
  return left && right ? left->leaf == right->leaf && ItemPointerEquals(&left->tid, &right->tid) : !left && !right;
}

// Tells whether the snapshot's newest version of the key is `expected`.
bool sees(Snapshot snapshot, Store& store, Row key, const Newest& expected, Time from = kDawn) {
  Snapshot with_own = snapshot_with_own_writes(snapshot);
  const bool same = is_same_row(find_newest(store, leaves_of(store, key, from), key, false, with_own), expected);
  UnregisterSnapshot(with_own);
  return same;
}

// An index scan with the transaction's snapshot also takes the predicate locks that SERIALIZABLE relies on.
void require_seen(Store& store, Row key, const Newest& newest) {
  if (races_are_refused(store.table()) && !sees(GetTransactionSnapshot(), store, key, newest)) fail_to_serialize();
}

TransactionId writer_of(const Newest& found, const SnapshotData& dirty) {
  if (!found) return InvalidTransactionId;
  return TransactionIdIsValid(dirty.xmin) ? dirty.xmin : dirty.xmax;
}

void wait_for(TransactionId writer, StoredVersion version) {
  Assert(!TransactionIdIsCurrentTransactionId(writer));
  XactLockTableWait(writer, version.leaf->relation(), &version.tid, XLTW_Lock);
}

// Where it would have to wait and may not, `holder` becomes the one transaction that holds the row, if there is one.
TM_Result lock_row(StoredVersion version, LockWaitPolicy policy, TransactionId* holder = nullptr) {
  if (version.is_own()) return TM_Ok;
  TM_FailureData failure;
  TupleTableSlot* slot = version.leaf->read_slot();
  const TM_Result result = table_tuple_lock(version.leaf->relation(), &version.tid, SnapshotSelf, slot,
                                            GetCurrentCommandId(true), LockTupleNoKeyExclusive, policy, 0, &failure);
  if (result == TM_WouldBlock && holder != nullptr) *holder = failure.xmax;
  ExecClearTuple(slot);
  return result;
}

// UPDATE and DELETE hold the current version before they come for a scheduled one, and the other order would deadlock.
// False if it was changed during the wait.
bool lock_before_scheduled(Store& store, Row key) {
  const Time clock = store.table().calendar.clock();
  return std::ranges::all_of(read_versions(store, key, clock, SnapshotSelf, clock), [&](const StoredVersion& version) {
    return version.period.is_open() || !version.period.contains(clock) || lock_row(version, LockWaitBlock) == TM_Ok;
  });
}

LOCKTAG closed_keys_tag(const Table& table) {
  LOCKTAG tag;
  SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, table.oid, 0, kClosedKeysClass);
  return tag;
}

// A scheduled version is held by its closed predecessor, and the stricter levels must see the whole past unchanged.
bool may_pass_over_past(const Store& store) {
  const Table& table = store.table();
  if (!store.is_partitioned_by_end() || table.has_horizon() || table.settings.scheduled || races_are_refused(table))
    return false;
  const LOCKTAG tag = closed_keys_tag(table);
  if (LockAcquire(&tag, ShareLock, false, true) == LOCKACQUIRE_NOT_AVAIL) return false;
  LockRelease(&tag, ShareLock, false);
  return true;
}

}  // namespace

void KeyLock::note_closed_key(const Store& store) {
  if (!store.is_partitioned_by_end()) return;
  const LOCKTAG tag = closed_keys_tag(store.table());
  LockAcquire(&tag, RowExclusiveLock, false, false);
}

KeyLock KeyLock::acquire(Store& store, Row key, bool holds_current, Time from) {
  Assert(store.table().key.null_column(key) == nullptr);
  KeyLock lock;
  if (!store.table().has_horizon() && lock.try_new_key(store, key, from)) return lock;
  for (;;) {
    CHECK_FOR_INTERRUPTS();
    if (store.table().has_horizon() && !lock_before_scheduled(store, key)) continue;
    bool found = false;
    if (lock.try_current(store, key, holds_current, found) || (!found && lock.try_without_current(store, key, from)))
      break;
    // An attempt that fails holds nothing, so the next one can wait without a deadlock.
    Assert(!lock.held_ && !lock.current_);
  }
  // Either the current version's row or the short lock stands for the key.
  Assert(lock.held_ != lock.current_.has_value());
  Assert(!lock.found_none_ || lock.held_);
  return lock;
}

bool KeyLock::try_current(Store& store, Row key, bool holds_current, bool& found) {
  SnapshotData dirty{};
  InitDirtySnapshot(dirty);
  Leaf* leaf = &store.route_current(key);
  const Newest current = find_newest(store, {&leaf, 1}, key, true, &dirty);
  found = current.has_value();
  if (!found) return false;
  if (const TransactionId writer = writer_of(current, dirty)) {
    wait_for(writer, *current);
    return false;
  }
  const bool locks = holds_current || !store.table().is_current(current->period);
  if (locks && lock_row(*current, LockWaitBlock) != TM_Ok) return false;
  Assert(current->period.is_open());
  require_seen(store, key, current);
  current_ = current;
  return true;
}

void KeyLock::lock_hash(const Table& table, Row key) {
  SET_LOCKTAG_ADVISORY(tag_, MyDatabaseId, table.oid, static_cast<uint32>(table.key.hash(key)), kKeyLockClass);
  LockAcquire(&tag_, ExclusiveLock, false, false);
  held_ = true;
}

// Among new keys, one look into the index does for three: where it has no entry, no row can have been missed.
bool KeyLock::try_new_key(Store& store, Row key, Time from) {
  if (!store.expects_new_key) return false;
  lock_hash(store.table(), key);
  if (from != kDawn && !may_pass_over_past(store)) from = kDawn;
  found_none_ = store.expects_new_key =
      std::ranges::none_of(leaves_of(store, key, from), [&](Leaf* leaf) { return leaf->has_entry_of(key); });
  if (found_none_) {
    require_seen(store, key, std::nullopt);
    from_ = from;
  } else {
    release();
  }
  return found_none_;
}

// Never waits for a transaction while it holds the short lock: that one may need it for its next statement.
bool KeyLock::try_without_current(Store& store, Row key, Time from) {
  lock_hash(store.table(), key);
  if (from != kDawn && !may_pass_over_past(store)) from = kDawn;

  SnapshotData dirty{};
  InitDirtySnapshot(dirty);
  const Newest newest = find_newest(store, leaves_of(store, key, from), key, false, &dirty);
  if (const TransactionId writer = writer_of(newest, dirty)) {
    release();
    wait_for(writer, *newest);
    return false;
  }
  if (newest && !store.table().has_own_end(newest->row)) refuse_damaged(store.table());
  // A dirty scan can miss a row that is replaced while it runs; a snapshot taken afterwards cannot.
  if ((newest && newest->period.is_open()) || !sees(GetLatestSnapshot(), store, key, newest, from)) {
    release();
    return false;
  }
  TransactionId holder = InvalidTransactionId;
  if (const TM_Result result = newest ? lock_row(*newest, LockWaitSkip, &holder) : TM_Ok; result != TM_Ok) {
    release();
    // Better not to get the row: by then it may no longer be the newest, and the next writer may need it.
    if (TransactionIdIsValid(holder) && !TransactionIdIsCurrentTransactionId(holder)) {
      wait_for(holder, *newest);
    } else if (result == TM_WouldBlock) {
      lock_row(*newest, LockWaitBlock);
    }
    return false;
  }
  require_seen(store, key, newest);
  from_ = from;
  found_none_ = store.expects_new_key = !newest;
  return true;
}

void KeyLock::release() {
  if (held_) LockRelease(&tag_, ExclusiveLock, false);
  held_ = false;
}

}  // namespace zipper
