// Marks the keys whose first version is not their insert.
//
// An erase leaves nothing of a key. If the followed table still has that row and it is written again, the history would
// show it as new, and a restore to an earlier time would delete it. The mark is stored with that new version, so it
// tells no more than the version does. It is a sighting at the version's start, which prune and erase remove as any
// other.
#pragma once

#include "catalog/table.h"

namespace zipper {

// The key's row was there before `at`, with values that the history does not have.
void mark_unknown_past(const Table& history, Row key, Time at);
// Visits the keys that were marked at a later time than `after`. Each row has only the key's columns.
void for_each_unknown_past(const Table& history, Time after, Callback<Row> visit);

}  // namespace zipper
