#pragma once

#include "pg/postgres.h"

namespace zipper {

// The name of the table, or of its first partition, that a crash would empty; nullptr if there is none.
const char* unlogged_part(Oid relation);

}  // namespace zipper
