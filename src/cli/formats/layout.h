#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "cli/formats/reader.h"
#include "cli/input/record_parser.h"
#include "cli/options.h"
#include "cli/text.h"

namespace zipper::cli {

struct Layout {
  Dialect dialect;
  Names columns;                // Empty where the header leaves a column unnamed.
  std::size_t title_lines = 0;  // Above the header.
  std::size_t first_line = 0;   // The index of the first line of rows.
  bool has_header = false;
  Names header{};               // Its names before --rename.
  bool has_empty_text = false;  // Whether "" is empty text, and not NULL.
};

// Finds the delimiter and the header in the first lines of a file.
[[nodiscard]] Layout find_layout(std::span<const std::string> head, Syntax syntax, const Expected& expected);

// Whether a header of these cells would do.
[[nodiscard]] bool names_key(const Names& cells, const Expected& expected);

// None if the line does not parse.
[[nodiscard]] Names fields_of(const std::string& line, const Dialect& dialect);

[[nodiscard]] std::size_t filled_fields(const Names& fields);

}  // namespace zipper::cli
