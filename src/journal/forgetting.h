// Taking things out of a journal for good. Each does nothing for a table without one.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Removes the loads that were committed before that time, and returns their number.
int64 trim_journal(const Table& table, TimestampTz before);
// Removes the loads up to the last that may hold a version which a prune at that time removes.
void prune_journal(const Table& table, Time before);

}  // namespace zipper
