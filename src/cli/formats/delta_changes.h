#pragma once

#include <functional>
#include <memory>

#include "cli/formats/reader.h"

namespace zipper::cli {

// The rows of a Delta table's change feed as change events. `open` opens the file in its own format.
[[nodiscard]] std::unique_ptr<Reader> open_delta_changes(
    const Expected& expected, const std::function<std::unique_ptr<Reader>(const Expected&)>& open);

}  // namespace zipper::cli
