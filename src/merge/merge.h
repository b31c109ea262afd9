// Loads a source into a tracked table.
#pragma once

#include "merge/guard.h"
#include "records/ledger.h"
#include "rejects/rejects.h"

namespace zipper {

struct MergeResult {
  std::optional<int64> load_id;
  Counts counts;
  // One for each of Coverage::closing_times().
  std::span<const SnapshotCounts> snapshot_counts;
  ExtractCounts extract{};
  // As in Load.
  std::optional<std::pair<Time, Time>> times{};
  std::span<const DateADT> days{};
  RejectTally rejects{};
  std::span<const BlankCount> blanks{};
  int64 replaced_keys = 0;
};

// The caller has checked the rights to insert and update, and holds the lock of lock_for_bulk().
MergeResult merge(const Table& table, const MergeOptions& options);

}  // namespace zipper
