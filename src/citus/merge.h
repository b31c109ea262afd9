// zipper_merge on a distributed table.
#pragma once

#include "merge/merge.h"
#include "pg/call.h"

namespace zipper {

// `call` is that of zipper_merge, from which the options were read.
MergeResult merge_distributed(const Table& table, const MergeOptions& options, FunctionCallInfo call);

// On a shard. `arguments` has those of zipper_merge after its source, as a text[].
MergeOptions read_shard_options(Oid source, Datum arguments);
// Gives each time and scope of the source's rows, once or more often, as the text of a text[].
void list_snapshots(const Table& shard, const MergeOptions& options, const ResultRows& result);
// Merges without the guards. `snapshots` is a text[] of what list_snapshots() gave on all shards.
void merge_beside(const Table& shard, MergeOptions options, Datum snapshots, const ResultRows& result);

}  // namespace zipper
