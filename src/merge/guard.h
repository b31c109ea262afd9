// The refusals that `force` lifts: an empty load, a snapshot that closes too many keys, and snapshots that are none.
#pragma once

#include "catalog/table.h"
#include "merge/options.h"

namespace zipper {

// What one snapshot does to the keys in its scope.
struct SnapshotCounts {
  Time at;
  int64 in_force = 0;
  int64 closed = 0;
};

// What tells several snapshots from one extract whose rows have their own dates.
struct ExtractCounts {
  // The keys that have rows, other than deletions, for several times.
  int64 repeated_keys = 0;
  int64 closed_keys = 0;
};

// P0002.
void guard_against_no_rows(const Table& table, const MergeOptions& options, int64 source_rows);
// Both 23000.
void guard_against_extract(const Table& table, const MergeOptions& options, std::size_t snapshots,
                           ExtractCounts counts);
void guard_against_mass_deletion(const Table& table, const MergeOptions& options, const SnapshotCounts& counts);

}  // namespace zipper
