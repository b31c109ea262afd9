// Makes a statement read the time that its session has travelled to.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Changes the query in place, and returns the histories that it now reads. It refuses (25006) writes and row locks,
// and (55000) tables without a history.
List* travel_query(Query* query);

// A COPY TO of a followed table reads it without a query, so it is given one. Any other statement is returned as it is.
PlannedStmt* travel_copy(PlannedStmt* statement);

// 25006.
[[noreturn]] void refuse_write(const char* what);

}  // namespace zipper
