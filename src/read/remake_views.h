// Taking a table's views out of the way of a change to its columns.
#pragma once

#include "pg/sql.h"

namespace zipper {

// Drops the views that zipper_create_views made, does the work, and makes them again with their owners, options, grants
// and comments. Fails if anything else depends on them.
void without_views(Oid relation, Callback<> work);

}  // namespace zipper
