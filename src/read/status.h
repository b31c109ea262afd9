// What a table holds and what was loaded into it. Each function gives rows with the columns of its SQL namesake.
#pragma once

#include "catalog/table.h"
#include "pg/call.h"

namespace zipper {

void list_loads(const Table& table, const ResultRows& result);
void report_status(const Table& table, const ResultRows& result);

}  // namespace zipper
