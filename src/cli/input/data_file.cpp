#include "cli/input/data_file.h"

#include <algorithm>

#include "cli/errors.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

constexpr std::size_t kHeadLines = 100;
constexpr std::size_t kLabelBytes = 15;
constexpr std::size_t kHeadBytes = std::size_t{1} << 20U;

// Skipped lines stay as empty ones, so that every line keeps its number.
std::vector<std::string> read_head(LineReader& lines, std::size_t skip) {
  std::vector<std::string> head;
  for (std::size_t bytes = 0; head.size() < skip + kHeadLines && bytes < kHeadBytes;) {
    const std::string_view line = lines.next();
    if (line.empty()) break;
    bytes += head.emplace_back(head.size() < skip ? "\n" : line).size();
  }
  return head;
}

}  // namespace

std::string file_label(const std::string& path) { return path == "-" ? "standard input" : printable(path); }

DataFile::DataFile(const std::string& path, const InputOptions& options, const Expected& expected)
    : lines_(path, options.encoding),
      head_(read_head(lines_, options.skip)),
      layout_(find_layout(head_, options, expected)),
      parser_(layout_.dialect),
      lines_done_(layout_.first_line) {}

Record* DataFile::next() {
  while (parse_record()) {
    Record& record = parser_.record();
    // Hive writes bare delimiters only for a row of empty strings.
    const bool may_be_blank = !layout_.dialect.hive || record.fields.size() == 1;
    const auto blank = [](const std::string& field) { return trimmed(field).empty(); };
    if (may_be_blank && std::ranges::all_of(record.fields, blank)) continue;
    check_width(record);
    if (is_header(record)) {
      throw Refusal(record.line, layout_.has_header ? "the header is repeated; load joined files one by one"
                                                    : "this is a header; leave it out with --skip");
    }
    if (swallowing_lines_.empty() && swallows_rows(record)) {
      swallowing_lines_ = std::to_string(record.line) + " to " + std::to_string(lines_done_);
    }
    last_row_label_ = clipped(record.fields.front(), kLabelBytes);
    return &record;
  }
  return nullptr;
}

Names DataFile::notes() const {
  Names notes;
  if (layout_.title_lines > 0)
    notes.push_back("left out " + counted(layout_.title_lines, "line") + " above the header");
  if (contains({"total", "totals", "total:", "grand total", "sum", "合计", "总计"}, lower_case(last_row_label_))) {
    notes.push_back("the last row, " + shown(last_row_label_) + ", was read as data; if it holds totals, remove it");
  }
  if (!swallowing_lines_.empty()) {
    notes.push_back("lines " + swallowing_lines_ + " look like rows, but quotes join them into one");
  }
  if (ends_mid_line_) notes.emplace_back("the last line has no line end; a cut-off file looks the same");
  return notes;
}

bool DataFile::parse_record() {
  while (true) {
    const std::string_view line = lines_done_ < head_.size() ? head_[lines_done_] : lines_.next();
    if (line.empty()) return parser_.finish();
    ends_mid_line_ = line.back() != '\n' && line.back() != '\r';
    if (parser_.feed(line, ++lines_done_)) return true;
  }
}

// Empty fields may trail only if every row has them. In a single row they betray a delimiter that lacks its quotes.
void DataFile::check_width(const Record& record) {
  const auto without_trailing = [](const Names& fields) {
    return static_cast<std::size_t>(
        fields.rend() - std::find_if(fields.rbegin(), fields.rend(), [](const auto& field) { return !field.empty(); }));
  };
  const Names& columns = layout_.columns;
  const std::size_t width = record.fields.size();
  const auto refuse = [&](const std::string& others) {
    throw Refusal(record.line, "the row has " + counted(width, "field") + ", but " + others +
                                   (ends_mid_line_ && width < columns.size() ? "; is the file cut off?" : ""));
  };
  if (width < without_trailing(columns) || without_trailing(record.fields) > columns.size()) {
    refuse(layout_.has_header ? "the header has " + std::to_string(columns.size())
                              : "the columns are " + printable(join(columns)) +
                                    "\nHINT:  Name the file's columns with --columns, or see --delimiter.");
  }
  if (first_row_line_ == 0) {
    first_row_line_ = record.line;
    first_row_width_ = width;
  }
  if (std::max(width, columns.size()) != std::max(first_row_width_, columns.size())) {
    refuse("line " + std::to_string(first_row_line_) + " has " + std::to_string(first_row_width_));
  }
}

// A stray quote that another one closes, as in 12", is valid CSV. Its field then has the delimiters of whole rows.
bool DataFile::swallows_rows(const Record& record) const {
  if (lines_done_ == record.line || record.fields.size() == 1) return false;
  std::size_t delimiters = 0;
  for (const std::string& field : record.fields) delimiters += std::ranges::count(field, layout_.dialect.delimiter);
  return delimiters == (lines_done_ - record.line) * (record.fields.size() - 1);
}

bool DataFile::is_header(const Record& record) const {
  const auto names_it = [](const std::string& column, const std::string& field) {
    return column_name(field).size() == column.size() && folded_name(field) == folded_name(column);
  };
  const Names& columns = layout_.columns;
  const auto differing = std::ranges::mismatch(columns, record.fields, names_it);
  return columns.size() > 1 && (differing.in1 == columns.end() || differing.in2 == record.fields.end());
}

}  // namespace zipper::cli
