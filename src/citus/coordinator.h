// What zipper's functions do on a distributed table. The caller has checked the rights on it and locked it, as for any
// table. Each shard checks the same role's rights again.
#pragma once

#include "amend/amend.h"
#include "merge/merge.h"
#include "pg/call.h"
#include "track/options.h"

namespace zipper {

// Whether the table's rows are on shards, so that the functions below take the place of the local ones. Refuses (0A000)
// such a table on a worker.
bool is_distributed(const Table& table);

// `column` and `colocate_with` may be nullptr.
void distribute(Oid relation, const char* column, const char* colocate_with);
void track_distributed(Oid relation, const TrackOptions& options);
void untrack_distributed(Oid relation);

MergeResult merge_distributed(const Table& before, const MergeOptions& options);

RollbackCounts roll_back_distributed(const Table& table, Time to, bool dry_run, bool force);
int64 retract_distributed(const Table& table, Time at, bool dry_run);
int64 prune_distributed(const Table& table, Time before, bool dry_run);
int64 erase_distributed(const Table& table, Datum key_as_jsonb, bool dry_run);
Counts restore_distributed(const Table& table, Time at, Row key, bool dry_run);
void check_distributed(const Table& table, const ResultRows& result);

}  // namespace zipper
