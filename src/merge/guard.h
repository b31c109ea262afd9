// The refusals that `force` lifts: an empty load, a snapshot that closes too many keys, snapshots that are none, and a
// column that has lost its values.
#pragma once

#include "catalog/table.h"
#include "merge/options.h"
#include "records/ledger.h"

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

// For a column in which no row of the load was seen to have a value: the keys that had one.
struct BlankCount {
  int column;
  int64 keys = 0;
};

// P0002.
void guard_against_no_rows(const Table& table, const MergeOptions& options, int64 source_rows);
// The others are 23000.
void guard_against_extract(const Table& table, const MergeOptions& options, std::size_t snapshots,
                           ExtractCounts counts);
bool is_mass_deletion(const Table& table, const MergeOptions& options, const SnapshotCounts& counts);
void guard_against_mass_deletion(const Table& table, const MergeOptions& options, const SnapshotCounts& counts);
// After the load's writes. `at` is its last time.
void guard_against_blanking(const Table& table, const MergeOptions& options, std::span<const BlankCount> blanks,
                            const Counts& counts, std::span<const SnapshotCounts> snapshots, Time at);

}  // namespace zipper
