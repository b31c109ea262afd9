// An INSERT that expects its key to be unique among the current rows: one with ON CONFLICT, or that of a MERGE.
#pragma once

#include "write/executor_row.h"

namespace zipper {

// Empty where the row is to be written as by a plain INSERT. Otherwise the key is taken: the row is left to the
// executor in a form that conflicts, so that it does nothing or updates the version. A MERGE is refused (23505).
std::optional<ExecutorRow> meet_conflict(Statement& statement, const Leaf& leaf, KeyHistory& history, Row row);

}  // namespace zipper
