#pragma once

// The JSON of two programs that read MySQL's binary log.

#include <memory>
#include <string>

#include "cli/formats/reader.h"

namespace zipper::cli {

[[nodiscard]] std::unique_ptr<Reader> open_maxwell(const std::string& path, const Expected& expected);

// Its flat messages.
[[nodiscard]] std::unique_ptr<Reader> open_canal(const std::string& path, const Expected& expected);

}  // namespace zipper::cli
