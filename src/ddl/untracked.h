// Keeps zipper out of the way of commands that do not mean it: those that copy a table, or empty a schema.
#pragma once

#include "ddl/command.h"

namespace zipper {

void before_untracked_change(Node* command);
void after_untracked_change(Node* command);

}  // namespace zipper
