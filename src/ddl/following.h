// Keeps following alive through commands that change no column: new tables in a followed schema, table swaps, triggers
// that are switched off and on, and lost rights.
#pragma once

#include "pg/postgres.h"

namespace zipper {

// They see every command, as the tables concerned may not be zipper's yet.
void before_following_change(Node* command);
void after_following_change(Node* command);

}  // namespace zipper
