// What a change to the definition of a table with a journal means for the journal.
#pragma once

#include "catalog/table.h"
#include "ddl/command.h"

namespace zipper {

// The table with a journal that the relation is, or is a partition of. Without one, no lock is kept.
const Table* journaled_above(Oid relation, LOCKMODE lock);
void after_journaled_change(Node* command);

}  // namespace zipper
