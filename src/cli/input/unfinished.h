#pragma once

#include <string>

#include "cli/input/archives.h"
#include "cli/input/folders.h"

namespace zipper::cli {

// Refuses a folder of parts that shows signs of still being written or copied. As a snapshot, it would close the keys
// of the parts that are yet to come.
void require_finished(const Dataset& dataset);

// Such a sign in a folder of an archive, if there is one. `folder` is empty, or ends in a slash.
[[nodiscard]] std::string find_leftover(const Members& members, const std::string& folder);

}  // namespace zipper::cli
