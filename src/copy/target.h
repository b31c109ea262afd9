// The table that "zipper copy" fills. Between these two calls, the command stores the versions past the triggers, and
// the records as a restore does.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Tracks the table with the sources' settings, and leaves it without records. Refuses (55000) a table that is not
// empty, and settings that disagree.
void begin_copy(Oid relation, std::span<const Settings> sources);

// Files the records for this database, and on Citus moves them to their shards.
void end_copy(Oid relation);

}  // namespace zipper
