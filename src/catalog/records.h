// Running SQL on zipper's own tables.
#pragma once

#include "pg/sql.h"

namespace zipper {

// A connection that may read and write zipper's own tables. Check the caller's rights first.
Sql open_records();

bool has_records(Oid relation);
// Removes the records of this relation, and of all that are gone.
void forget_records(Oid relation);

}  // namespace zipper
