// Keeps a history with its table's name when a transaction puts another table there:
//
//   ALTER TABLE orders RENAME TO orders_old;    the name is vacated, and the history stays with orders_old for now
//   ALTER TABLE orders_new RENAME TO orders;    a table with the same key has the name, and takes over the history
//
// A vacated name is forgotten when the transaction ends.
#pragma once

#include "pg/postgres.h"

namespace zipper {

// Before a table is renamed, moved or dropped. It does nothing unless the table is followed.
void note_vacated_name(Oid relation);
// The same for each table of a schema.
void note_vacated_names(Oid schema);

// After any command.
void continue_under_vacated_names();
// For a history whose table is unfollowed on purpose.
void forget_vacated_name(Oid history);

}  // namespace zipper
