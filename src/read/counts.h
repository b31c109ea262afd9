// How many keys a table had at each of a series of times, and how they changed in between.
#pragma once

#include "catalog/table.h"
#include "pg/call.h"

namespace zipper {

struct Steps {
  TimestampTz from;
  TimestampTz to;
  Datum interval;
};

// Gives the rows of zipper_counts. Refuses steps that do not lead from `from` to `to` (22023), or too many (54000).
void list_counts(const Table& table, const Steps& given, const ResultRows& result);

}  // namespace zipper
