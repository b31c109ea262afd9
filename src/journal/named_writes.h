// Makes the plain writes that a function runs one load under that function's name.
#pragma once

#include "records/ledger.h"

namespace zipper {

// From now on this transaction's plain writes to the table belong to `load`, which is given its id. Does nothing for
// a table without a journal. An error needs no cleaning up.
void begin_named_writes(const Table& table, Load& load);
// The next plain write begins a load of its own.
void end_named_writes(const Table& table);

}  // namespace zipper
