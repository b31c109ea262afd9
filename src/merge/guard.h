// The two refusals that `force` lifts: an empty load, and a snapshot that closes too many keys.
#pragma once

#include "catalog/table.h"
#include "merge/options.h"

namespace zipper {

// What one snapshot does to the keys in its scope.
struct SnapshotTally {
  Time at;
  int64 in_force = 0;
  int64 closed = 0;
};

// P0002.
void guard_against_no_rows(const Table& table, const MergeOptions& options, int64 source_rows);
// 23000.
void guard_against_mass_deletion(const Table& table, const MergeOptions& options, const SnapshotTally& tally);

}  // namespace zipper
