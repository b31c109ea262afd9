// A shard's side of the work on a distributed table.
#pragma once

#include "merge/merge.h"
#include "pg/call.h"

namespace zipper {

// What a cast of a source's value may depend on. A shard that reads the source takes them from the caller's session.
inline constexpr std::array kSettingsOfCasts{"timezone",           "datestyle",    "intervalstyle",
                                             "extra_float_digits", "bytea_output", "lc_monetary"};

// Runs a query of the coordinator's in UTC. Each row becomes a text[], and a NULL says that there are no more.
void answer_coordinator(const char* statement, const char* parameters, const ResultRows& result);

// Gives MergeTotals::kColumns, then the number of source rows, the load's first and last time, and its days.
void merge_beside(const Table& table, const MergeOptions& options, Datum settings, const ResultRows& result);

// Adds the rows of zipper_internal.record_store in a JSON array.
void take_evidence(const Table& table, const char* batches);
// Removes the entries that name a value of the column whose hash lies outside the range.
void keep_own_evidence(const Table& table, const char* column, std::pair<int32, int32> range);

// When an INSERT, UPDATE or DELETE begins on a table that may be a shard. Refuses (0A000) one without its evidence.
void prepare_shard_write(const Table& table);

}  // namespace zipper
