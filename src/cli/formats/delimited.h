#pragma once

#include <memory>

#include "cli/formats/reader.h"
#include "cli/input/part.h"
#include "cli/input/record_parser.h"

namespace zipper::cli {

// CSV and its kin, or the text of Hive or of COPY.
[[nodiscard]] std::unique_ptr<Reader> open_delimited(const Part& part, Syntax syntax, const Expected& expected);

}  // namespace zipper::cli
