#include "cli/formats/delimited.h"

#include <algorithm>
#include <deque>
#include <optional>

#include "cli/errors.h"
#include "cli/formats/copy_text.h"
#include "cli/formats/damage.h"
#include "cli/formats/layout.h"
#include "cli/hive.h"
#include "cli/input/line_reader.h"
#include "cli/input_limits.h"
#include "cli/names.h"
#include "cli/text.h"

namespace zipper::cli {
namespace {

constexpr std::size_t kHeadLines = 100;
// A column's name of up to so many bytes has not been cut.
constexpr std::size_t kShortName = 58;
constexpr std::size_t kHeadBytes = std::size_t{1} << 20U;

// Skipped lines stay as empty ones, so that every line keeps its number.
std::vector<std::string> read_head(LineReader& lines, std::size_t skip, std::string& last_skipped) {
  std::vector<std::string> head;
  for (std::size_t bytes = 0; head.size() < skip + kHeadLines && bytes < kHeadBytes;) {
    const std::string_view line = lines.next();
    if (line.empty()) break;
    if (head.size() < skip && !trimmed(line).empty()) last_skipped = line;
    bytes += head.emplace_back(head.size() < skip ? "\n" : line).size();
  }
  return head;
}

// A workbook names its own encoding, so --encoding is for the call's other files.
InputOptions text_options(InputOptions options, Syntax syntax) {
  if (syntax == Syntax::kSheet) options.encoding = "UTF-8";
  return options;
}

// Whether the empty text is a value of the column, which need not exist yet.
bool may_be_empty(const Column& target, const std::string& name, const Expected& expected) {
  if (target.name.empty()) return expected.options.merge.extra_columns == "add" && !contains(expected.required, name);
  return target.is(ColumnKind::kText) || target.is(ColumnKind::kBinary) ||
         contains({"bit varying", "hstore", "ltree", "tsquery", "tsvector", "xml"}, target.type);
}

std::size_t without_trailing(const Names& fields) {
  return fields.rend() - std::find_if(fields.rbegin(), fields.rend(), [](const auto& field) { return !field.empty(); });
}

class Delimited : public Reader {
 public:
  Delimited(const Part& part, Syntax syntax, const Expected& expected)
      : options_(expected.options),
        lines_(part, text_options(options_.input, syntax), syntax != Syntax::kText),
        head_(read_head(lines_, options_.input.skip, last_skipped_)),
        layout_(find_layout(head_, syntax, expected)),
        parser_(layout_.dialect),
        lines_done_(layout_.first_line),
        // init loads no rows, so it has no damage to refuse.
        is_strict_(!options_.force && !expected.columns.empty()) {
    const Names required = respelled(expected.required, layout_.columns);
    for (const std::string& name : layout_.columns) {
      if (name.empty()) continue;
      if (contains(expected.key, name)) key_places_.push_back(&name - layout_.columns.data());
      add_column(name);
      targets_.push_back(&expected.column(name));
      may_be_empty_.push_back(may_be_empty(*targets_.back(), name, expected));
      is_skipped_.push_back(options_.merge.extra_columns == "skip" && !expected.columns.empty() &&
                            targets_.back()->name.empty() && !contains(required, name));
    }
    if (layout_.dialect.is_copy_text()) copy_fields_.emplace(options_.input, layout_, head_);
  }

  bool next() override;
  std::size_t offer_plain_rows(const RowTaker& take) override;
  [[nodiscard]] bool has_semicolons() const override { return layout_.dialect.delimiter == ';'; }
  [[nodiscard]] std::size_t bytes_read() const override { return lines_.bytes_read(); }
  [[nodiscard]] Names notes() const override;
  [[nodiscard]] FileEnds ends() override { return ends_; }

 private:
  [[nodiscard]] bool is_ordinary(PlainFields fields, std::string_view rest) const;
  bool parse_record();
  bool is_last_row();
  void check_width(Record& record);
  void take_fields(Record& record);
  void take_field(std::string& field, const Column& target, Value& value);
  [[nodiscard]] bool is_blank(const Record& record) const;
  [[nodiscard]] bool is_empty_text(const Record& record, std::size_t index) const;
  bool sets_swallowed_rows_aside(const Record& record);
  bool sets_long_row_aside(Record& record, const std::string& problem);
  void check_ends();
  [[nodiscard]] bool is_header(const Record& record) const;

  const Options& options_;
  LineReader lines_;
  std::string last_skipped_;
  std::vector<std::string> head_;  // Read ahead, because standard input cannot be read twice.
  Layout layout_;
  RecordParser parser_;
  PlainLine plain_{layout_.dialect.delimiter, layout_.dialect.keep_spaces};
  std::vector<const Column*> targets_;
  std::vector<bool> may_be_empty_;
  std::vector<bool> is_skipped_;
  std::optional<CopyFields> copy_fields_;
  std::size_t lines_done_;
  bool is_strict_;
  std::vector<std::size_t> key_places_;
  RowLikeness likeness_{head_, layout_};
  std::deque<Record> swallowed_;  // Yet to be given as bad rows.
  bool ends_mid_line_ = false;
  std::string line_text_;      // The last that was read,
  std::string last_row_text_;  // and the last row, if that is one good line.
  FileEnds ends_;
  Names damage_;  // What --force has let through.
  std::size_t first_row_line_ = 0;
  std::size_t first_row_width_ = 0;
  std::size_t padded_rows_ = 0;
  std::size_t first_padded_line_ = 0;
  std::string first_escape_;
};

bool Delimited::next() {
  if (swallowed_.empty()) fault_.clear();
  while (swallowed_.empty() && parse_record()) {
    Record& record = parser_.record();
    if (is_blank(record)) continue;
    line_ = record.line;
    last_row_text_.clear();
    if (lines_done_ != line_ && sets_swallowed_rows_aside(record)) break;
    check_width(record);
    if (is_header(record)) {
      throw Refusal(line_, layout_.has_header ? "the header is repeated; load joined files one by one, or as a folder"
                                              : "this is a header; leave it out with --skip");
    }
    if (lines_done_ == line_ && fault_.empty()) last_row_text_.swap(line_text_);
    take_fields(record);
    return true;
  }
  if (!swallowed_.empty()) {
    line_ = swallowed_.front().line;
    take_fields(swallowed_.front());
    swallowed_.pop_front();
    return true;
  }
  if (copy_fields_) copy_fields_->finish();
  check_ends();
  return false;
}

std::size_t Delimited::offer_plain_rows(const RowTaker& take) {
  const std::size_t width = columns_.size();
  if (layout_.dialect.syntax != Syntax::kCsv || lines_done_ < head_.size() || !swallowed_.empty() ||
      layout_.columns.size() != width || first_row_width_ != width) {
    return 0;
  }
  const bool spells_null = !layout_.has_header && !options_.input.exact;
  for (std::size_t taken = 0;; ++taken) {
    const std::string_view text = lines_.at_hand();
    const std::size_t size = plain_.split(text);
    const std::span<std::string_view> fields = plain_.fields();
    if (size == 0 || size > kMaxRowBytes || fields.size() != width || !is_ordinary(fields, text.substr(size)))
      return taken;
    for (std::size_t column = 0; column < width; ++column) {
      std::string_view& field = fields[column];
      if (field.empty() ? !layout_.has_empty_text || !may_be_empty_[column] : spells_null && field == kHiveNull)
        field = {};
    }
    if (!take(fields)) return taken;
    lines_.pass_line(size);
    ++lines_done_;
  }
}

// Whether the row is sure to be neither blank, nor a header, nor the last. `rest` is some of what follows it.
bool Delimited::is_ordinary(PlainFields fields, std::string_view rest) const {
  const char delimiter = layout_.dialect.delimiter;
  const auto starts_with_text = [](std::string_view text) {
    constexpr std::size_t kLongestSpace = 3;
    const bool is_ascii = !text.empty() && static_cast<unsigned char>(text.front()) <= '~';
    return is_ascii ? text.front() > ' '
                    : !text.empty() && trimmed(clipped(text, kLongestSpace + 1)).data() == text.data() &&
                          text.size() > kLongestSpace;
  };
  while (rest.starts_with('"') || rest.starts_with(delimiter)) rest.remove_prefix(1);
  const auto may_name = [](const std::string& name, std::string_view field) {
    return trimmed(field).size() == name.size() || (field.size() > name.size() && name.size() > kShortName);
  };
  return starts_with_text(rest) && std::ranges::any_of(fields, starts_with_text) &&
         !std::ranges::equal(layout_.has_header ? layout_.header : layout_.columns, fields, may_name);
}

bool Delimited::is_blank(const Record& record) const {
  const Syntax syntax = layout_.dialect.syntax;
  // Hive and COPY write bare delimiters only for a row of empty strings.
  if ((syntax == Syntax::kHive || syntax == Syntax::kText) && record.fields.size() > 1) return false;
  if (syntax == Syntax::kText && record.fields.front() == kEndOfCopy) return true;
  if (layout_.has_empty_text && !record.empty_texts.empty()) return false;
  return std::ranges::all_of(record.fields, [](const std::string& field) { return trimmed(field).empty(); });
}

bool Delimited::is_empty_text(const Record& record, std::size_t index) const {
  return record.fields[index].empty() &&
         (layout_.dialect.syntax == Syntax::kText ||
          (layout_.has_empty_text && std::ranges::binary_search(record.empty_texts, index)));
}

void Delimited::take_fields(Record& record) {
  std::size_t column = 0;
  for (std::size_t index = 0; index < layout_.columns.size(); ++index) {
    const bool given = index < record.fields.size();
    if (!layout_.columns[index].empty()) {
      row_[column].form = Value::Form::kNull;
      if (given && is_empty_text(record, index) && may_be_empty_[column]) {
        row_[column] = {Value::Form::kUntyped, ""};
      } else if (given && !is_skipped_[column]) {
        take_field(record.fields[index], *targets_[column], row_[column]);
      }
      ++column;
    } else if (given && !record.fields[index].empty() && options_.merge.extra_columns != "skip") {
      throw Refusal(line_, "field " + std::to_string(index + 1) + " holds " + shown(record.fields[index]) +
                               ", but the header gives it no name\nHINT:  Name it, or pass --extra-columns skip.");
    }
  }
}

void Delimited::take_field(std::string& field, const Column& target, Value& value) {
  const Dialect& dialect = layout_.dialect;
  if (dialect.syntax == Syntax::kCsv) {
    if (field.empty() || (!layout_.has_header && field == kHiveNull && !options_.input.exact)) return;
  } else if (copy_fields_) {
    if (field.empty() || !copy_fields_->take(field, target, line_)) return;
  } else {
    if (field == kHiveNull) return;
    // Hive spells NULL out, so an empty field is an empty value wherever there is such a one.
    if (field.empty() && !target.array && !target.is(ColumnKind::kText) && !target.is(ColumnKind::kBinary)) return;
    if (contains(options_.input.nulls, field)) return;
    if (dialect.escapes && first_escape_.empty() && !target.array && field.find('\\') != std::string::npos) {
      first_escape_ = shown_at(field, line_, target.name);
    }
    field = from_hive(std::move(field), target, dialect, line_);
  }
  value.form = Value::Form::kUntyped;
  value.text.swap(field);
}

Names Delimited::notes() const {
  Names notes = copy_fields_ ? copy_fields_->notes() : Names();
  if (layout_.title_lines > 0) {
    notes.push_back("left out " + counted(layout_.title_lines, "line") + " above the header");
  }
  std::ranges::copy(damage_, std::back_inserter(notes));
  if (padded_rows_ > 0) {
    notes.push_back("padded " + counted(padded_rows_, "short row") + " with NULL, the first on line " +
                    std::to_string(first_padded_line_));
  }
  if (!first_escape_.empty()) {
    notes.push_back("backslashes were read as escapes, first in " + first_escape_ +
                    "; if they are text, pass --no-escapes");
  }
  if (ends_mid_line_) notes.emplace_back("the last line has no line end; a cut-off file looks the same");
  return notes;
}

void Delimited::check_ends() {
  const Names& columns = layout_.columns;
  if (Names header = fields_of(last_skipped_, layout_.dialect);
      !layout_.has_header && header.size() == columns.size()) {
    ends_.skipped_header = std::move(header);
    ends_.placed_columns = columns;
  }
  // On a day when the file comes without its footer, --skip-footer takes a row.
  const auto& left_out = lines_.footer();
  const auto first = std::ranges::find_if(left_out, [](const std::string& line) { return !trimmed(line).empty(); });
  if (first != left_out.end() && likeness_.is_row({lines_done_ + 1, fields_of(*first, layout_.dialect), {}})) {
    const std::string problem = "--skip-footer leaves out " + shown(trimmed(*first)) + ", which looks like a row";
    if (is_strict_)
      throw Refusal(problem + "\nHINT:  Check that the file is whole. If that is its footer, pass --force.");
    damage_.push_back(problem);
  }
  if (last_row_text_.empty()) return;
  const Record last{line_, fields_of(last_row_text_, layout_.dialect), {}};
  if (const std::string kind = likeness_.kind_of_footer(last); !kind.empty()) {
    ends_.footer = "the last row, " + shown(trimmed(last_row_text_)) + ", looks like " + kind;
    if (!is_strict_) damage_.push_back(ends_.footer);
  }
  const bool is_open = std::string_view("\r\n\"").find(last_row_text_.back()) == std::string_view::npos;
  if (is_open && last.fields.size() == columns.size()) ends_.open_column = columns.back();
}

bool Delimited::parse_record() {
  while (true) {
    const std::string_view line = lines_done_ < head_.size() ? head_[lines_done_] : lines_.next();
    if (line.empty()) return parser_.finish();
    ends_mid_line_ = line.back() != '\n' && line.back() != '\r';
    line_text_ = line;
    if (parser_.feed(line, ++lines_done_)) return true;
  }
}

// Reads on, so it is only for a row that is being refused.
bool Delimited::is_last_row() {
  for (std::size_t index = lines_done_;; ++index) {
    const std::string_view line = index < head_.size() ? head_[index] : lines_.next();
    if (line.empty() || !trimmed(line).empty()) return line.empty();
  }
}

// Empty fields may trail only if every row has them. In a single row they betray a delimiter that lacks its quotes.
void Delimited::check_width(Record& record) {
  const Names& columns = layout_.columns;
  const std::size_t width = record.fields.size();
  const auto problem = [&](const std::string& others) {
    return "the row has " + counted(width, "field") + ", but " + others;
  };
  const auto header = [&] {
    return layout_.has_header ? "the header has " + std::to_string(columns.size())
                              : "the columns are " + printable(join(columns));
  };
  const auto refuse = [&](const std::string& others, const std::string& hint) {
    throw Refusal(line_, problem(others) + (ends_mid_line_ && width < columns.size() ? "; is the file cut off?" : "") +
                             (hint.empty() ? "" : "\nHINT:  " + hint));
  };
  const bool is_short = width < without_trailing(columns);
  if (is_short && options_.input.pad && (!ends_mid_line_ || options_.force)) {
    if (padded_rows_++ == 0) first_padded_line_ = line_;
    return;
  }
  const bool is_long = without_trailing(record.fields) > columns.size();
  const bool trails_alone = first_row_line_ != 0 && width > std::max(first_row_width_, columns.size());
  if ((is_long || trails_alone) && sets_long_row_aside(record, problem(header()))) return;
  if (is_short || is_long) {
    Names hints;
    if (!layout_.has_header) hints.emplace_back("Name the file's columns with --columns, or see --delimiter.");
    if (is_short) {
      hints.emplace_back(options_.input.pad ? "If it is whole, pass --force."
                                            : "If rows leave out their last fields, pass --pad.");
    }
    if (first_row_line_ != 0 && is_last_row()) hints.emplace_back("If the line is a footer, pass --skip-footer.");
    refuse(header(), join(hints, " "));
  }
  if (first_row_line_ == 0) {
    first_row_line_ = line_;
    first_row_width_ = width;
  }
  if (std::max(width, columns.size()) != std::max(first_row_width_, columns.size())) {
    refuse("line " + std::to_string(first_row_line_) + " has " + std::to_string(first_row_width_), "");
  }
}

// The row's key must be known in a snapshot, which would otherwise close it.
bool Delimited::sets_long_row_aside(Record& record, const std::string& problem) {
  const MergeOptions& merge = options_.merge;
  if (merge.max_rejected == 0) return false;
  std::vector<Names> mendings = likeness_.mendings(record, key_places_);
  const auto has_other_key = [&](const Names& cells) {
    return std::ranges::any_of(key_places_, [&](std::size_t place) { return cells[place] != mendings.front()[place]; });
  };
  if ((merge.snapshot || !merge.missing_at.empty()) && is_strict_ && std::ranges::any_of(mendings, has_other_key)) {
    throw Refusal(line_, problem +
                             ", and it is not clear which is its key\nHINT:  Mend the row. With --force it is set "
                             "aside, and the snapshot may close its key.");
  }
  record = {line_, std::move(mendings.front()), {}};
  fault_ = "line " + std::to_string(line_) + ": " + problem;
  return true;
}

bool Delimited::sets_swallowed_rows_aside(const Record& record) {
  if (!is_strict_ && !damage_.empty()) return false;
  std::vector<Names> rows = likeness_.swallowed_rows(record);
  if (rows.empty()) return false;
  const std::string problem = "lines " + std::to_string(line_) + " to " + std::to_string(lines_done_) +
                              " look like rows, but quotes join them into one";
  if (!is_strict_) {
    damage_.push_back(problem);
    return false;
  }
  if (options_.merge.max_rejected == 0) {
    throw Refusal(problem + "\nHINT:  Mend the quotes. If that is one value of several lines, pass --force.");
  }
  for (Names& cells : rows) swallowed_.push_back({line_ + swallowed_.size(), std::move(cells), {}});
  fault_ = problem;
  return true;
}

bool Delimited::is_header(const Record& record) const {
  const auto names_it = [](const std::string& column, const std::string& field) {
    // Folding costs more than all else for a row, and most first fields are numbers.
    const auto starts_with_digit = [](const std::string& text) { return is_digit(text[0]); };
    if (starts_with_digit(field) && !starts_with_digit(column)) return false;
    return field.size() >= column.size() && column_name(field).size() == column.size() &&
           folded_name(field) == folded_name(column);
  };
  const Names& columns = layout_.has_header ? layout_.header : layout_.columns;
  const auto differing = std::ranges::mismatch(columns, record.fields, names_it);
  return columns.size() > 1 && (differing.in1 == columns.end() || differing.in2 == record.fields.end());
}

}  // namespace

std::unique_ptr<Reader> open_delimited(const Part& part, Syntax syntax, const Expected& expected) {
  return std::make_unique<Delimited>(part, syntax, expected);
}

}  // namespace zipper::cli
