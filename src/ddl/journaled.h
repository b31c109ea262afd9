// What a change to the definition of a table with a journal means for the journal.
#pragma once

#include "ddl/command.h"

namespace zipper {

// `lock` is the one that the command will take on the table.
void before_journaled_leaving(Oid partition, LOCKMODE lock);
void after_journaled_change(Node* command);

}  // namespace zipper
