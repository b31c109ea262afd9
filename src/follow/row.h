// Queues the change of one row in a followed table.
#pragma once

#include "catalog/table.h"

namespace zipper {

// For an AFTER ROW trigger. What it prepares for the statement's further rows it keeps in `function`.
void follow_row(const TriggerData& call, FmgrInfo* function);
// For that trigger's WHEN condition. PostgreSQL keeps each event of a statement in memory, and this does the work
// without one. False if the caller is no such condition, or cannot be told to be.
bool follow_row_in_condition(FunctionCallInfo call);

}  // namespace zipper
