// A traveller's transactions are read-only, whatever they ask for, so PostgreSQL itself refuses DDL, nextval() and all
// functions that write. default_transaction_read_only would not do, as BEGIN READ WRITE overrides it.
#pragma once

namespace zipper {

// Makes the transaction read-only if the session is travelling, and takes that back if it has returned.
void settle_read_only();
// Takes it back, for a statement that may set the transaction's own mode.
void lift_read_only();
// For the end of such a statement.
void note_own_mode();

void install_read_only_callback();

}  // namespace zipper
