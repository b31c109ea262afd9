// Making keys what they were at a time, by new writes. Without `key`, all of them.
#pragma once

#include "records/ledger.h"

namespace zipper {

// The caller holds the lock of lock_for_bulk().
Counts restore(const Table& table, Time at, Row key, bool dry_run);
// Writes to the table that the history follows.
Counts restore_followed(const Table& history, Time at, Row key, bool dry_run);

}  // namespace zipper
