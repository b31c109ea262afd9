// Finds where a history's current versions are not its source's rows, as after writes with the triggers off.
#pragma once

#include "pg/call.h"
#include "store/store.h"

namespace zipper {

// Adds the rows of zipper_check. Does nothing for a table that is no history.
void list_differences(const Table& history, Snapshot snapshot, const ResultRows& result);

// Those in which a current version must equal its row.
Vector<Column> followed_data_columns(const Table& history);
// nullptr if the key has none. Unlike KeyHistory, it does not refuse a damaged key.
StoredVersion* current_version(Store& store, Row key, Snapshot snapshot);

}  // namespace zipper
