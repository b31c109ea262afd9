// Pruning a table to its `retain`, beside its writers.
#pragma once

#include "catalog/table.h"

namespace zipper {

// The time until which zipper_maintain prunes. Empty for a table without `retain`.
std::optional<Time> end_of_retention(const Table& table);

// For a procedure, as it commits. It ends where prune() does, but takes no lock that blocks a plain write. An error
// becomes a WARNING, and its SQLSTATE is returned. Otherwise the result is 0.
int prune_in_batches(Oid relation);

}  // namespace zipper
