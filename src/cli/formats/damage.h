#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/formats/layout.h"

namespace zipper::cli {

// Tells rows from what only parses as rows, by comparing them with the first rows of their file.
class RowLikeness {
 public:
  // Both must outlive it.
  RowLikeness(std::span<const std::string> head, const Layout& layout) : head_(head), layout_(layout) {}

  // A stray quote that another one closes, as in 12", is valid CSV. Gives the rows that such a record has joined, if
  // it has.
  [[nodiscard]] std::vector<Names> swallowed_rows(const Record& record);

  // "a row of totals" or "a footer", if a file's last record is one. Else empty.
  [[nodiscard]] std::string kind_of_footer(const Record& record);

  // For a line that --skip-footer leaves out.
  [[nodiscard]] bool is_row(const Record& record);

  // For a record with too many fields: each way in which one of its values could hold the further delimiters, as a row.
  // Those that fit the other rows best. `plain` are the places of the columns that are taken to hold none.
  [[nodiscard]] std::vector<Names> mendings(const Record& record, const std::vector<std::size_t>& plain);

 private:
  // Whether the other rows have values in the column, and `holds` for all of them.
  bool always(std::size_t column, const Record& other_than, bool (*holds)(std::string_view));
  // Whether it has numbers where the other rows have.
  bool fits(const Names& cells, const Record& other_than);
  const std::vector<Record>& samples();

  std::span<const std::string> head_;
  const Layout& layout_;
  std::optional<std::vector<Record>> samples_;
};

}  // namespace zipper::cli
