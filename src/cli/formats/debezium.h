#pragma once

#include <memory>

#include "cli/formats/reader.h"
#include "cli/input/part.h"

namespace zipper::cli {

// Debezium's change events in JSON, one on each line.
[[nodiscard]] std::unique_ptr<Reader> open_debezium(const Part& part, const Expected& expected);

}  // namespace zipper::cli
