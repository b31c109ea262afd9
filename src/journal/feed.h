// The rows of zipper_feed, as the calling statement's snapshot shows them. The caller may read the whole table.
#pragma once

#include "catalog/table.h"
#include "pg/call.h"

namespace zipper {

void list_feed(const Table& table, int64 after, const ResultRows& result);

}  // namespace zipper
