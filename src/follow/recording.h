// Writes a transaction's queued changes to a history. Both do nothing if the history is gone.
#pragma once

#include "catalog/stamp.h"
#include "follow/changes.h"

namespace zipper {

// Those from `begin` up to `end`.
void record_changes(Oid history, const Changes& changes, int64 begin, int64 end, Stamp& stamp);
// Moves the versions that the changes before `end` have made to the stamp's time.
void restamp_changes(Oid history, const Changes& changes, int64 end, Stamp& stamp);

}  // namespace zipper
