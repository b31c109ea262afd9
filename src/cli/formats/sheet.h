#pragma once

#include <memory>

#include "cli/formats/reader.h"
#include "cli/input/part.h"

namespace zipper::cli {

// One sheet of an .xlsx or .ods workbook. Its rows are spelled as lines of text, so that its header, title and footer
// are found by the rules of any delimited file.
[[nodiscard]] std::unique_ptr<Reader> open_sheet(const Part& part, const Expected& expected);

}  // namespace zipper::cli
