#pragma once

#include "cli/input/folders.h"

namespace zipper::cli {

// Refuses a folder of parts that shows signs of still being written or copied. As a snapshot, it would close the keys
// of the parts that are yet to come.
void require_finished(const Dataset& dataset);

}  // namespace zipper::cli
