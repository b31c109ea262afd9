#pragma once

#include <memory>
#include <string>

#include "cli/formats/arrow_program.h"
#include "cli/formats/reader.h"
#include "cli/input/part.h"

namespace zipper::cli {

// `format` is parquet or orc.
[[nodiscard]] std::unique_ptr<Reader> open_columnar(const Part& part, const std::string& format,
                                                    const Expected& expected);

}  // namespace zipper::cli
