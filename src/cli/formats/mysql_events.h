#pragma once

// The JSON of two programs that read MySQL's binary log.

#include <memory>

#include "cli/formats/reader.h"
#include "cli/input/part.h"

namespace zipper::cli {

[[nodiscard]] std::unique_ptr<Reader> open_maxwell(const Part& part, const Expected& expected);

// Its flat messages.
[[nodiscard]] std::unique_ptr<Reader> open_canal(const Part& part, const Expected& expected);

}  // namespace zipper::cli
