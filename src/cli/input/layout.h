#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "cli/input/record_parser.h"
#include "cli/options.h"
#include "cli/text.h"

namespace zipper::cli {

// What is known of a file's columns before it is read.
struct Expected {
  Names key;
  Names known;       // Gives the header's names their spelling.
  Names positional;  // The columns of a file without a header.
};

struct Layout {
  Dialect dialect;
  Names columns;                // Empty where the header leaves a column unnamed.
  std::size_t title_lines = 0;  // Above the header.
  std::size_t first_line = 0;   // The index of the first line of rows.
  bool has_header = false;
};

// Finds the delimiter and the header in the first lines of a file.
[[nodiscard]] Layout find_layout(std::span<const std::string> head, const InputOptions& options,
                                 const Expected& expected);

[[nodiscard]] std::size_t filled_fields(const Names& fields);

}  // namespace zipper::cli
