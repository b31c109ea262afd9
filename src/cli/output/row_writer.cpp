#include "cli/output/row_writer.h"

#include <csv.h>

#include <algorithm>
#include <array>
#include <iostream>

#include "cli/errors.h"
#include "cli/hive.h"

namespace zipper::cli {
namespace {

bool looks_like_formula(std::string_view value) {
  // Spreadsheets in East Asian locales take the full-width signs too.
  constexpr std::array kSigns = {"=", "+", "-", "@", "\uFF1D", "\uFF0B", "\uFF0D", "\uFF20"};
  const std::string_view text = trimmed(value);
  return value.starts_with('\t') || value.starts_with('\r') ||
         (std::ranges::any_of(kSigns, [&](const char* sign) { return text.starts_with(sign); }) &&
          !is_plain_number(text));
}

// Quotes also keep '' apart from NULL, surrounding spaces from being trimmed, and COPY from stopping at \.
bool needs_quotes(std::string_view value, bool spreadsheet) {
  return value.empty() || value == "\\." || trimmed(value).size() != value.size() ||
         value.find_first_of(spreadsheet ? ",\"\r\n;\t" : ",\"\r\n") != std::string_view::npos;
}

void append_csv(std::string& out, std::string value, bool spreadsheet) {
  if (spreadsheet && looks_like_formula(value)) value.insert(0, "'");
  if (!needs_quotes(value, spreadsheet)) {
    out += value;
    return;
  }
  const std::size_t start = out.size();
  out.resize(start + value.size() * 2 + 2);
  out.resize(start + csv_write(&out[start], out.size() - start, value.data(), value.size()));
}

}  // namespace

void write_row(const Row& row, const OutputOptions& options) {
  std::string line;
  for (const Cell& cell : row) {
    if (&cell != row.data()) line += options.hive ? kHiveDelimiter : ',';
    if (!cell) {
      line += options.hive ? kHiveNull : "";
    } else if (options.hive) {
      append_escaped(line, *cell, kHiveDelimiter);
    } else {
      append_csv(line, *cell, options.spreadsheet);
    }
  }
  std::cout << line << '\n';
  check_output();
}

void check_output() {
  if (!std::cout) throw Refusal("cannot write to standard output", sqlstate::kInputOutput);
}

}  // namespace zipper::cli
