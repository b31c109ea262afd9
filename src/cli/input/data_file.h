#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/input/layout.h"
#include "cli/input/line_reader.h"
#include "cli/input/record_parser.h"
#include "cli/options.h"

namespace zipper::cli {

// A path as messages show it.
[[nodiscard]] std::string file_label(const std::string& path);

// A file as named columns and a stream of rows.
class DataFile {
 public:
  DataFile(const std::string& path, const InputOptions& options, const Expected& expected);

  [[nodiscard]] const Layout& layout() const { return layout_; }

  // The next row that is not empty, with at least a field for each named column. Null at the end of the file.
  Record* next();

  [[nodiscard]] std::size_t bytes_read() const { return lines_.bytes_read(); }

  // What the user should know of how the file was read.
  [[nodiscard]] Names notes() const;

 private:
  bool parse_record();
  void check_width(const Record& record);
  [[nodiscard]] bool swallows_rows(const Record& record) const;
  [[nodiscard]] bool is_header(const Record& record) const;

  LineReader lines_;
  std::vector<std::string> head_;  // Read ahead, because standard input cannot be read twice.
  Layout layout_;
  RecordParser parser_;
  std::size_t lines_done_;
  bool ends_mid_line_ = false;
  std::string last_row_label_;
  std::string swallowing_lines_;
  std::size_t first_row_line_ = 0;
  std::size_t first_row_width_ = 0;
};

}  // namespace zipper::cli
