// Partitions that leave a tracked table, or come back. One that holds only closed versions, as those of a table that is
// partitioned by its end do, takes a part of the past along. The times before its last end then count as pruned.
#pragma once

#include "ddl/command.h"

namespace zipper {

// Those that the command will drop with their schema or their owner, and whose parents stay.
Vector<Oid> partitions_dropped_along(Node* command);

void before_partitions_leave(Node* command);
void after_partitions_join(Node* command);

}  // namespace zipper
