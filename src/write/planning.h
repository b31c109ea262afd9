// Makes the planner treat a tracked table as the table of its current rows, where it is the target of a write:
// UPDATE, DELETE, MERGE and their rules read only those, and ON CONFLICT finds the index on the key and the end by the
// key alone.
//
// track/loaders.h says how this holds for a connection's first statement.
#pragma once

#include "pg/postgres.h"

namespace zipper {

void install_planning_hooks();
// For an INSERT whose planning has begun without the hooks.
void aim_conflict_at_current(Query* query);

}  // namespace zipper
