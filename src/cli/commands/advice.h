#pragma once

#include "cli/errors.h"
#include "cli/options.h"
#include "cli/server/table.h"

namespace zipper::cli {

// Throws a refusal of zipper_merge again, with the way out that this tool's user has. `columns` are the file's.
[[noreturn]] void refuse_merge(const ServerError& error, const Table& table, const Names& columns,
                               const MergeOptions& merge);

}  // namespace zipper::cli
