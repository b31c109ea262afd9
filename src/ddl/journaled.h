// What a change to the definition of a table with a journal means for the journal.
#pragma once

#include "ddl/command.h"

namespace zipper {

void before_journaled_change(Node* command);
void after_journaled_change(Node* command);

}  // namespace zipper
