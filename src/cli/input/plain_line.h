#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace zipper::cli {

// A field without data is one that the line leaves empty, which "" does not.
using PlainFields = std::span<const std::string_view>;

// Splits the lines of CSV that nearly all are: one whole record, with no space around a field and no stray quote.
class PlainLine {
 public:
  PlainLine(char delimiter, bool keeps_spaces) : delimiter_(delimiter), keeps_spaces_(keeps_spaces) {}

  // The length of the first line of `text`, with its end. It is 0 if that line is not plain, or does not end there.
  std::size_t split(std::string_view text);

  // Valid as long as the text, and until the next split.
  [[nodiscard]] std::span<std::string_view> fields() { return fields_; }

 private:
  const char* take_quoted(const char* from, const char* end);

  char delimiter_;
  bool keeps_spaces_;
  std::vector<std::string_view> fields_;
  std::string unquoted_;  // The fields that had quotes within their quotes.
};

}  // namespace zipper::cli
