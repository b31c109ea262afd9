// Passes a change of a tracked table on to its <table>_rejected, or an erase would miss the rows there.
#pragma once

#include "ddl/command.h"

namespace zipper {

void before_rejected_change(Node* command);
void after_rejected_drop(const Dropped& dropped);
void after_rejected_change(Node* command);

}  // namespace zipper
