// Joins neighbouring versions that are equal in all compared columns, as a change of the table's definition leaves
// them.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Returns the number of versions removed. The caller owns the table and holds the lock of lock_for_bulk().
int64 compact(const Table& table, bool dry_run);

}  // namespace zipper
