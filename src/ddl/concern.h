// Tells the event triggers when they have nothing to do. They fire for every command in the database, and a table that
// zipper does not know must not pay for their queries. All of this reads the catalog directly, and locks no table.
#pragma once

#include "ddl/command.h"

namespace zipper {

// False only if the command cannot bear on any table that has a trigger of zipper's.
bool may_concern_zipper(Node* command);

// For each object that PostgreSQL is about to drop.
void note_drop(Oid catalog, Oid object, int column);
// Whether this transaction has dropped such a table, or a trigger, column or statistics object of one.
bool has_dropped_known();
void forget_drops();

}  // namespace zipper
