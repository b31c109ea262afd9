// Whether a partitioned table has a place for the versions that coming writes will open and close.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Describes the first such version within that many days that has no partition, or returns nullptr. Reads no row.
const char* lacking_partition(const Table& table, int days);

// Refuses (55000) a history that would make the writes of the coming day fail.
void require_partitions(const Table& history);

}  // namespace zipper
