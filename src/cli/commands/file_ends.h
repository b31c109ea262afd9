#pragma once

#include <string>

#include "cli/commands/staging.h"
#include "cli/server/table.h"

namespace zipper::cli {

// Once the rows are staged, refuses a file whose last row is a footer, or seems cut off within its last value. With
// --max-rejected, it marks that row as bad instead. `at` is the time of the rows, or empty.
void check_last_rows(Database& database, const Table& table, const Staging& staging, const std::string& at);

}  // namespace zipper::cli
