// A shard's side of a merge: it collects its rows in a table, the stage, and merges that.
#pragma once

#include "merge/merge.h"
#include "pg/call.h"

namespace zipper {

// The stage has these columns only if the merge needs them.
inline constexpr const char* kStagedDate = "zipper date";
inline constexpr const char* kStagedDeleted = "zipper deleted";
inline constexpr const char* kStagedKept = "zipper kept";
// For each of the merge's sequence_columns, from 0.
const char* staged_sequence(std::size_t position);

// Appends lines of COPY's text format. The first call makes the stage, from arrays of text and of regtype.
void stage_lines(Oid target, const char* stage, Datum names, Datum types, const char* lines);

// What a shard's ledger says of a load is true of the whole load, except for the counts.
struct WholeLoad {
  // The rows in the stage that are not the source's.
  int64 fillers;
  const char* source;
  // The same on all shards, so it tells whether they have had the same load.
  TimestampTz sent_at;
  std::optional<TimestampTz> first_at;
  std::optional<TimestampTz> last_at;
  Datum days;
};

// Checks the caller's rights and locks the table. An undated load gets the parent's clock.
Table lock_shard(Oid target, const MergeOptions& options, TimestampTz clock);
// Merges the stage without the guards, and drops it.
MergeResult merge_stage(const Table& table, const char* stage, MergeOptions options, const WholeLoad& whole);

}  // namespace zipper
