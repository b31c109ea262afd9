// Finds from their bounds alone which partitions may hold the versions that last until a time.
#pragma once

#include "catalog/table.h"

namespace zipper {

// The heaps below the partitioned `relation` that may hold a version which ends at or after `from`. It takes `lock` on
// the partitioned tables between, and none on the heaps.
Vector<Oid> partitions_from(const Table& table, Relation relation, Time from, LOCKMODE lock);

// The heap of all current versions, if the table's partitions go by the end alone. Otherwise InvalidOid.
Oid partition_of_current(const Table& table, Relation root);

// The least that the end column of such a version holds, unless that is NULL.
Time least_stored_end(const Calendar& calendar, Time from);

}  // namespace zipper
