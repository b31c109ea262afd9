#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/column.h"
#include "cli/server/database.h"

namespace zipper::cli {

// Writes SELECT `columns` FROM `rows` `order` to standard output as Parquet, and returns the number of rows. `rows`
// calls them v. It begins a transaction of its own.
std::size_t write_parquet(Database& database, const std::vector<Column>& columns, const std::string& rows,
                          const std::string& order);

}  // namespace zipper::cli
