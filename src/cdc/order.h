// Puts a load's change events in the log's order, among themselves and among those of earlier loads. It gives them back
// with the times and ranks by which a merge, with duplicates => 'last', leaves each key as its last event has it.
// core/event_order.h has the rule.
#pragma once

#include "catalog/table.h"

namespace zipper {

// The caller holds the lock of lock_for_bulk(), and merges the result in the same transaction. `result` is the call of
// a function that returns rows of the staging table.
void order_events(const Table& table, Oid staging, const char* marker, FunctionCallInfo result);

}  // namespace zipper
