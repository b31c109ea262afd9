#include "cli/formats/damage.h"

#include <algorithm>
#include <iterator>
#include <sstream>

#include "cli/errors.h"
#include "cli/hive.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
bool is_letter(char byte) { return (byte | ' ') >= 'a' && (byte | ' ') <= 'z'; }

// In any spelling, with a currency's sign too. A date of digits is one.
bool is_number(std::string_view text) {
  return is_plain_number(text) || (std::ranges::any_of(text, is_digit) && std::ranges::none_of(text, is_letter));
}

bool is_number_or_empty(const std::string& text) {
  return text.empty() || text == "-" || text == kHiveNull || is_number(text);
}

bool is_one_word(std::string_view text) { return text.find_first_of(" :") == std::string_view::npos; }

// Such as "Total", "Grand total:" and "Total (12 rows)", but not "Total Foods".
bool is_label(const std::string& cell, const Names& labels) {
  const std::string text = lower_case(cell);
  const std::size_t start = std::min(text.find_first_not_of("*#=-<[( "), text.size());
  const std::size_t end = text.find_first_of("*#=>[]():.0123456789", start);
  return contains(labels, std::string(trimmed(text.substr(start, end - start))));
}

bool is_label_of_totals(const std::string& cell) {
  static const Names labels = {"total",  "totals", "grand total", "grand totals",  "subtotal",  "sub total",
                               "sum",    "summe",  "gesamt",      "gesamtsumme",   "insgesamt", "totaal",
                               "totale", "totalt", "suma",        "total général", "итого",     "всего",
                               "合计",   "总计",   "合計",        "総計",          "총계",      "합계"};
  return is_label(cell, labels);
}

// Such as "Totals for March" and "Report total".
bool speaks_of_totals(const std::string& cell) {
  std::istringstream words(cell);
  return std::any_of(std::istream_iterator<std::string>(words), {}, is_label_of_totals);
}

bool is_label_of_trailer(const std::string& cell) {
  static const Names labels = {"trl",         "trlr",          "trailer",      "footer",     "eof",
                               "end of file", "end of report", "end of data",  "count",      "rows",
                               "row count",   "records",       "record count", "total rows", "total records"};
  return is_label(cell, labels);
}

// The lines of a record, each cut at the delimiters that stand in a field of several lines.
std::vector<Names> lines_of(const Record& record, char delimiter) {
  std::vector<Names> lines(1);
  for (const std::string& field : record.fields) {
    lines.back().emplace_back();
    const bool has_lines = field.find_first_of("\r\n") != std::string::npos;
    for (const char byte : field) {
      if (byte == '\r' || byte == '\n') {
        if (lines.back() != Names{""}) lines.push_back({""});
      } else if (byte == delimiter && has_lines) {
        lines.back().emplace_back();
      } else {
        lines.back().back() += byte;
      }
    }
  }
  return lines;
}

}  // namespace

const std::vector<Record>& RowLikeness::samples() {
  if (samples_) return *samples_;
  samples_.emplace();
  RecordParser parser(layout_.dialect);
  try {
    for (std::size_t index = layout_.first_line; index < head_.size(); ++index) {
      const bool is_whole = parser.feed(head_[index], index + 1) || (index + 1 == head_.size() && parser.finish());
      if (is_whole && parser.record().fields.size() == layout_.columns.size()) samples_->push_back(parser.record());
    }
  } catch (const Refusal&) {
    return *samples_;  // The reader will come to that line.
  }
  return *samples_;
}

bool RowLikeness::always(std::size_t column, const Record& other_than, bool (*holds)(std::string_view)) {
  bool has_values = false;
  for (const Record& sample : samples()) {
    if (sample.line == other_than.line || sample.fields[column].empty()) continue;
    if (!holds(sample.fields[column])) return false;
    has_values = true;
  }
  return has_values;
}

bool RowLikeness::fits(const Names& cells, const Record& other_than) {
  for (std::size_t column = 0; column < std::min(cells.size(), layout_.columns.size()); ++column) {
    if (!is_number_or_empty(cells[column]) && always(column, other_than, is_number)) return false;
  }
  return true;
}

std::vector<Names> RowLikeness::swallowed_rows(const Record& record) {
  const std::size_t width = layout_.columns.size();
  if (layout_.dialect.syntax != Syntax::kCsv || width == 1) return {};
  const char delimiter = layout_.dialect.delimiter;
  std::vector<Names> rows = lines_of(record, delimiter);
  const auto is_full = [&](const Names& row) {
    return row.size() == width || (row.size() == width + 1 && row.back().empty());
  };
  const auto is_as_first = [&](const Names& row) { return row.size() == rows.front().size(); };
  if (rows.size() == 1 || !is_full(rows.back()) || !std::ranges::all_of(rows, is_as_first)) return {};
  // An address has a space after each comma, where the rows of most files have none.
  const std::string spaced{delimiter, ' '};
  const auto is_prose = [](const Names& row) {
    return std::all_of(row.begin() + 1, row.end(), [](const std::string& cell) { return cell.starts_with(' '); });
  };
  const bool file_has_spaces = layout_.has_header && head_[layout_.first_line - 1].find(spaced) != std::string::npos;
  if (!file_has_spaces && std::any_of(rows.begin(), rows.end(), is_prose)) return {};
  for (Names& row : rows) {
    for (std::string& cell : row) cell = std::string(trimmed(cell));
    if (!always(0, record, is_number) ? row.front().empty() && &row != &rows.front() : !is_number(row.front()))
      return {};
  }
  return rows;
}

std::string RowLikeness::kind_of_footer(const Record& record) {
  const Names& cells = record.fields;
  const auto label = std::ranges::find_if(cells, [](const std::string& cell) { return !cell.empty(); });
  if (label == cells.end() || is_plain_number(*label)) return "";
  if (std::ranges::all_of(samples(), [&](const Record& row) { return row.line == record.line; })) return "";
  const std::size_t column = label - cells.begin();
  if (column >= layout_.columns.size()) return "";
  const bool among_numbers = !is_number(*label) && always(column, record, is_number);
  if (among_numbers && speaks_of_totals(*label)) return "a row of totals";
  if (!std::all_of(label + 1, cells.end(), is_number_or_empty)) return "";
  // A list of words may end in any word.
  if (layout_.columns.size() == 1 && !among_numbers) return "";
  if (is_label_of_totals(*label) && (among_numbers || filled_fields(cells) > 1)) return "a row of totals";
  if (is_label_of_trailer(*label)) return "a footer";

  const auto is_alone = [&](const Record& row) { return row.line != record.line && filled_fields(row.fields) == 1; };
  const bool is_sentence = filled_fields(cells) == 1 && !is_one_word(*label) && always(column, record, is_one_word);
  if (is_sentence && (layout_.columns.size() == 1 || std::ranges::none_of(samples(), is_alone))) return "a footer";
  // A trailer counts the rows, with or without the header and itself.
  const auto rows = static_cast<std::int64_t>(record.line - layout_.first_line) - 1;
  const auto counts_rows = [&](const std::string& cell) {
    const std::int64_t count = to_integer(cell).value_or(-1);
    return count >= rows && count <= rows + 2;
  };
  const bool is_word = std::ranges::none_of(*label, is_digit);
  return among_numbers && is_word && rows > 2 && std::any_of(label + 1, cells.end(), counts_rows) ? "a footer" : "";
}

bool RowLikeness::is_row(const Record& record) {
  const Names& cells = record.fields;
  const std::size_t width = layout_.columns.size();
  const bool is_full = cells.size() == width || (cells.size() == width + 1 && cells.back().empty());
  if (!is_full || cells.front().empty() || !fits(cells, record) || !kind_of_footer(record).empty()) return false;
  if (is_label_of_totals(cells.front())) return false;
  if (always(0, record, is_number)) return filled_fields(cells) > 1 || width == 1;
  if (!is_one_word(cells.front()) && always(0, record, is_one_word)) return false;
  return filled_fields(cells) > 1;
}

std::vector<Names> RowLikeness::mendings(const Record& record, const std::vector<std::size_t>& plain) {
  const std::size_t width = layout_.columns.size();
  const std::size_t further = record.fields.size() - width;
  const auto joined_at = [&](std::size_t column) {
    const auto first = record.fields.begin() + column;
    Names cells(record.fields.begin(), first);
    cells.push_back(join({first, first + further + 1}, {&layout_.dialect.delimiter, 1}));
    cells.insert(cells.end(), first + further + 1, record.fields.end());
    return cells;
  };
  std::vector<Names> all;
  std::vector<Names> fitting;
  for (std::size_t column = width; column-- > 0;) {
    if (std::ranges::count(plain, column) > 0) continue;
    all.push_back(joined_at(column));
    if (fits(all.back(), record)) fitting.push_back(all.back());
  }
  if (all.empty()) all.push_back(joined_at(width - 1));
  return fitting.empty() ? all : fitting;
}

}  // namespace zipper::cli
