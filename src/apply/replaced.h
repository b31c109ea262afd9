// Tells whether a plan takes stored values out of the table, so that only a journal still has them.
#pragma once

#include "apply/key_history.h"

namespace zipper {

// It does if a version goes or gets other values at its own start, or if an overwrite column changes. Ask before the
// plan is written.
bool replaces_values(const Table& table, const KeyHistory& history);

// The NOTICE for a merge that did so for this many keys.
void report_replaced(const Table& table, int64 load_id, int64 keys);

}  // namespace zipper
