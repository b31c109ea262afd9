// The rows of zipper_rollback_preview. They are read by a query, so the table may be distributed.
#pragma once

#include "catalog/table.h"
#include "pg/call.h"

namespace zipper {

void preview_rollback(const Table& table, Time to, const ResultRows& result);

}  // namespace zipper
