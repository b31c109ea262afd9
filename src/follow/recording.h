// Writes a transaction's queued changes to a history. Both do nothing if the history is gone.
#pragma once

#include "catalog/row.h"
#include "catalog/stamp.h"
#include "follow/changes.h"

namespace zipper {

// Those from `begin` up to `end`.
void record_changes(Oid history, const Changes& changes, int64 begin, int64 end, Stamp& stamp);
// Closes the current versions of these keys. The caller keeps their writers out.
void record_lost_keys(Oid history, std::span<const Row> keys, Stamp& stamp);
// Moves the versions that the changes before `end` have made to the stamp's time.
void restamp_changes(Oid history, const Changes& changes, int64 end, Stamp& stamp);

}  // namespace zipper
