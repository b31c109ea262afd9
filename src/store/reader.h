// Reading versions: those of one key through the index, or all of them.
#pragma once

#include "store/store.h"

namespace zipper {

// A snapshot that also sees all that this transaction writes later. Give it to UnregisterSnapshot.
Snapshot snapshot_with_own_writes(Snapshot snapshot);

// The key's versions that end at or after `from`, oldest first. Those after the first that starts later than `until`
// may be left out, but not the last.
Vector<StoredVersion> read_versions(Store& store, Row key, Time from, Snapshot snapshot, Time until = kNever);
// The leaves that may hold those of the key's versions that end at or after `from`.
std::span<Leaf* const> leaves_of(Store& store, Row key, Time from);
// Copies the row that a scan of the leaf left in the slot.
StoredVersion take_version(const Table& table, Leaf& leaf, TupleTableSlot* slot);

// The whole row of a version that a scan found.
StoredVersion fetch_version(const Table& table, StoredVersion outline);

// Visits the outline of every version: its row holds only the key, period and flag, and lasts only for the call. What
// the call allocates is freed.
void scan_versions(Store& store, Snapshot snapshot, Callback<const StoredVersion&> visit);

// Zipper works on what is committed now. At the stricter levels, that must also be what the transaction sees. The
// writers of a followed table have already raced on that table, and its history only records the outcome.
inline bool races_are_refused(const Table& table) { return IsolationUsesXactSnapshot() && table.stamp == nullptr; }
void require_no_race(HeapTupleHeader tuple);
// For StoredVersion::written_by.
CommandId own_command(HeapTupleHeader tuple);

[[noreturn]] void fail_to_serialize();
// 23P01, for versions that were written round zipper.
[[noreturn]] void refuse_damaged(const Table& table);

}  // namespace zipper
