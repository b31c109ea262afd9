#pragma once

#include <vector>

#include "cli/text.h"

namespace zipper::cli {

// Prints lines of cells in aligned columns, for people to read.
void print_grid(std::vector<Names> lines);

}  // namespace zipper::cli
