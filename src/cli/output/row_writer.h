#pragma once

#include "cli/options.h"
#include "cli/text.h"

namespace zipper::cli {

// Writes a row to standard output, as CSV or as Hive's text.
void write_row(const Row& row, const OutputOptions& options);

// Refuses once standard output has failed, as on a full disk.
void check_output();

}  // namespace zipper::cli
