// What INSERT, UPDATE and DELETE mean for one row of a tracked table.
//
// The executor itself writes one row, so that counts, RETURNING and the users' triggers are as on any table. All
// other edits that the core asks for are made here, around that write.
#pragma once

#include "write/statement.h"

namespace zipper {

// What a BEFORE ROW trigger leaves to the executor. Without a row, the statement skips this one.
struct Handover {
  Row row{};
  Remainder remainder{};
};

Handover insert_row(Statement& statement, Leaf& leaf, Row row);
Handover update_row(Statement& statement, Row old_row, Row new_row);
Handover delete_row(Statement& statement, Row old_row);

}  // namespace zipper
