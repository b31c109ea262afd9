// Finds and mends versions that something other than zipper wrote, with one sort of the table.
#pragma once

#include "catalog/table.h"
#include "pg/call.h"

namespace zipper {

struct Problem {
  const char* name;
  // Holds only the key, period and flag, and only for the call.
  Row row;
  const char* detail;
};

// Both return the latest boundary that is not in the future, as it is after repair, or kDawn if there is none.
Time check(const Table& table, Snapshot snapshot, Callback<const Problem&> report);
// The caller owns the table and holds the lock of lock_for_bulk().
Time repair(const Table& table, Callback<const Problem&> report);

// The same two, giving the rows of zipper_check and zipper_repair.
void list_problems(const Table& table, const ResultRows& result);
void mend_problems(const Table& table, const ResultRows& result);
// For a shard, whose <table>_rejected is on the coordinator. Each row is a problem, or the text of a version that was
// taken out, or the number of versions that were changed.
void repair_shard(const Table& shard, const ResultRows& result);
// Refuses (23P01) a change of the table's definition after which check() finds a problem.
void require_sound(const Table& table, const char* change, const char* hint);

}  // namespace zipper
