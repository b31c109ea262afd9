// A tracked table opened for an operation that has it to itself, such as a merge or a rollback.
#pragma once

#include "apply/applier.h"
#include "evidence/crash_marker.h"
#include "journal/recorder.h"
#include "store/references.h"

namespace zipper {

// The caller holds the lock of lock_for_bulk().
struct Bulk {
  Bulk(const Table& table, Load& load, bool dry_run)
      : load(load),
        store(table, dry_run ? AccessShareLock : RowExclusiveLock),
        evidence(table),
        applier(store, evidence, Writer::Setting::kBulk, dry_run ? nullptr : Recorder::open(table, &load)),
        snapshot(snapshot_with_own_writes(GetLatestSnapshot())) {
    if (dry_run) return;
    drop_void_records(table);
    settle_records(table);
  }

  KeyHistory history(Row key) {
    KeyHistory history(store, evidence, key, snapshot);
    history.consult(applier.journal_lookup());
    return history;
  }

  // Fires the users' AFTER triggers, which may write to the table again, so the evidence must be complete by then.
  void close() {
    evidence.close();
    UnregisterSnapshot(snapshot);
    explain_references(store, [&] { applier.close(); });
    store.close();
  }

  Load& load;
  Store store;
  Evidence evidence;
  Applier applier;
  Snapshot snapshot;
};

}  // namespace zipper
