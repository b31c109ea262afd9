// Dates one key of a followed history by the table's Stamp.
#pragma once

#include "apply/applier.h"

namespace zipper {

// Whether versions can be told apart by the transactions' times. Coarser ones stay where they were first written.
inline bool has_exact_stamps(const Table& table) { return table.calendar.step() == 1; }

// The stamp's time. For a key that has got there first, a provisional time after that, and the stamp is overtaken.
Time stamp_of_key(const Table& table, std::span<const StoredVersion> versions);
// No version that ends before this time can lie at a provisional or abandoned one.
Time first_provisional_time(const Table& table);
// Whether the version's end has yet to move to the commit's time. The table needs no stamp.
bool ends_provisionally(const Table& table, const StoredVersion& version);
// Moves the change that this transaction has made to the key, if any, to the stamp's time.
void restamp_key(Store& store, Applier& applier, Row key);

}  // namespace zipper
