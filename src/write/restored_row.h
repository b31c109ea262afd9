// Telling a version that a data-only dump brings back from an observation.
#pragma once

#include "write/statement.h"

namespace zipper {

// A restored version is stored as it comes: the records of later loads may have come first, and would cut it short.
bool is_restored_row(Statement& statement, KeyHistory& history, Row row);

}  // namespace zipper
