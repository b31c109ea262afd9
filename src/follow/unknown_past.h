// Marks the keys whose first version is not their insert.
//
// An erase leaves nothing of a key. If the followed table still has that row and it gets a version again, the history
// would show it as new, and a restore to an earlier time would delete it. The mark is stored along with that version,
// so it tells no more than the version does. It is a kind of sighting, which prune and erase remove as any other.
#pragma once

#include "catalog/table.h"

namespace zipper {

void mark_unknown_past(const Table& history, Row key);

// Before all rows are compared with a history from which something was erased: marks those that have no version. The
// ones that this transaction wrote count as new, unless it is known to have added none.
void mark_rows_without_version(const Table& history, bool may_have_new_rows);

// Each row has only the key's columns.
void for_each_unknown_past(const Table& history, Callback<Row> visit);

}  // namespace zipper
