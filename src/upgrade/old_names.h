// A dump of an older release names zipper's objects as they were then.
#pragma once

#include "pg/postgres.h"

namespace zipper {

// Rewrites a command that is about to run, so that it names today's objects.
void accept_old_names(Node* command);

}  // namespace zipper
