#pragma once

#include <memory>
#include <string>

#include "cli/formats/reader.h"

namespace zipper::cli {

// Debezium's change events in JSON, one on each line.
[[nodiscard]] std::unique_ptr<Reader> open_debezium(const std::string& path, const Expected& expected);

}  // namespace zipper::cli
