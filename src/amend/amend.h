// Taking observations and versions out of a history. The caller owns the table and holds the lock of lock_for_bulk().
#pragma once

#include "catalog/table.h"

namespace zipper {

struct RollbackCounts {
  int64 removed = 0;
  int64 reopened = 0;
};

RollbackCounts roll_back(const Table& table, Time to, bool dry_run, bool force);
// Refuses (23000) a rollback that leaves no version.
void guard_against_emptying(const Table& table, Time to, int64 removed, int64 kept);
// Returns the number of keys whose versions change.
int64 retract(const Table& table, Time at, bool dry_run);
// Both return the number of versions removed.
int64 prune(const Table& table, Time before, bool dry_run);
// With `tell_feed`, the journal keeps the key for its feed's readers.
int64 erase(const Table& table, Datum key_as_jsonb, bool dry_run, bool tell_feed);

// What a prune does to the records before and after it removes the versions.
struct Bulk;
void begin_prune(const Table& table, Time before);
void end_prune(Bulk& bulk, Time before);

}  // namespace zipper
