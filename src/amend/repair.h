// Finds and mends versions that something other than zipper wrote, with one sort of the table.
#pragma once

#include "catalog/table.h"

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

}  // namespace zipper
