// Has each shard run one of zipper's functions, then judges and records the sum. The shards are ready to be written to.
#pragma once

#include "amend/amend.h"
#include "citus/remote.h"
#include "merge/merge.h"
#include "pg/call.h"

namespace zipper {

RollbackCounts roll_back_together(const Table& table, std::span<const Shard> shards, Time to, bool dry_run, bool force);
int64 retract_together(const Table& table, std::span<const Shard> shards, Time at, bool dry_run);
int64 prune_together(const Table& table, std::span<const Shard> shards, Time before, bool dry_run);
int64 erase_together(const Table& table, std::span<const Shard> shards, Row key, bool dry_run);
Counts restore_together(const Table& table, std::span<const Shard> shards, Time at, Row key, bool dry_run);
void check_together(std::span<const Shard> shards, const ResultRows& result);

// Reads the source here. `route` sets its second argument to the index of the row's shard.
MergeResult merge_together(const Table& table, std::span<const Shard> shards, const MergeOptions& options,
                           Callback<Row, int&> route);

// What the shards' merges add up to.
struct MergeTotals {
  // The columns that each shard's result starts with.
  static constexpr std::array<Oid, 8> kColumns{INT8OID,      INT8OID,      INT8OID, INT8OID,
                                               INT8ARRAYOID, INT8ARRAYOID, INT8OID, INT8OID};
  static std::array<NullableDatum, kColumns.size()> columns_of(const MergeResult& result);

  Load load{"merge"};
  // One for each of Coverage::tally_times().
  Vector<SnapshotTally> tallies{};
  ExtractTally extract{};

  void add(Row row);
  // Applies the guards, and records the load.
  MergeResult judge(const Table& table, const MergeOptions& options);
};

}  // namespace zipper
