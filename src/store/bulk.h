// A tracked table opened for an operation that has it to itself: merge, rollback, retract, prune, erase or repair.
#pragma once

#include "store/key_history.h"

namespace zipper {

// The caller holds the lock of lock_for_bulk().
struct Bulk {
  Bulk(const Table& table, bool dry_run)
      : store(table, dry_run ? AccessShareLock : RowExclusiveLock),
        writer(store, Writer::Setting::kBulk),
        evidence(table),
        snapshot(snapshot_with_own_writes(GetLatestSnapshot())) {}

  KeyHistory history(Row key) { return {store, evidence, key, snapshot}; }

  // Fires the users' AFTER triggers, which may write to the table again, so the evidence must be complete by then.
  void close() {
    evidence.close();
    UnregisterSnapshot(snapshot);
    writer.finish();
    store.close();
  }

  Store store;
  Writer writer;
  Evidence evidence;
  Snapshot snapshot;
};

}  // namespace zipper
