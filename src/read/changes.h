// How keys changed. Each function gives rows with the columns of its SQL namesake.
#pragma once

#include "catalog/table.h"
#include "pg/call.h"

namespace zipper {

// The net change from one time to another, which may be the earlier one.
void list_diff(const Table& table, TimestampTz from, TimestampTz to, const ResultRows& result);
// Each change after `from`, up to and including `to`.
void list_changes(const Table& table, TimestampTz from, TimestampTz to, const ResultRows& result);

}  // namespace zipper
