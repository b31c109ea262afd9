#pragma once

#include "cli/arguments/kinds.h"

namespace zipper::cli {

void add_file_layout(CLI::App& app, Options& options);

// The layout and more, for the commands that store the file's rows.
void add_file_values(CLI::App& app, Options& options);

}  // namespace zipper::cli
