#include "cli/formats/sheet.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "cli/errors.h"
#include "cli/formats/copy_text.h"
#include "cli/formats/delimited.h"
#include "cli/formats/layout.h"
#include "cli/formats/workbook.h"
#include "cli/hive.h"
#include "cli/input/temporary_file.h"
#include "cli/input_limits.h"

namespace zipper::cli {
namespace {

// The header is among these first rows, after those that --skip leaves out.
constexpr std::size_t kHeadRows = 100;
constexpr std::size_t kHeadBytes = std::size_t{1} << 20U;

Names texts_of(const SheetRow& row) {
  Names texts(row.width());
  for (const SheetCell& cell : row.cells) std::fill_n(&texts[cell.column], cell.repeat, cell.text);
  return texts;
}

enum class Content { kNothing, kOther, kRows };

Content content_of(Workbook& workbook, const Expected& expected) {
  const InputOptions& options = expected.options.input;
  SheetRow row;
  if (!workbook.next_row(row)) return Content::kNothing;
  if (options.no_header || !options.columns.empty()) return Content::kRows;
  do {
    if (names_key(texts_of(row), expected)) return Content::kRows;
  } while (row.index < options.skip + kHeadRows && workbook.next_row(row));
  return Content::kOther;
}

// The only visible sheet that has the key, or else the first that has anything, to be refused for what it lacks.
std::size_t default_sheet(Workbook& workbook, const Expected& expected) {
  Names fitting;
  std::optional<std::size_t> chosen;
  for (std::size_t index = 0; const std::optional<Sheet> sheet = workbook.next_sheet(); ++index) {
    const Content content = sheet->hidden ? Content::kNothing : content_of(workbook, expected);
    if (content == Content::kRows) fitting.push_back(shown(sheet->name));
    if (content == Content::kRows || (content == Content::kOther && !chosen)) chosen = index;
  }
  if (fitting.size() > 1) {
    throw Refusal("the rows could be those of any of the sheets " + join(fitting) + "\nHINT:  Say which with --sheet.",
                  sqlstate::kBadArgument);
  }
  if (!chosen) throw Refusal("the workbook has no visible sheet with a header or rows");
  return *chosen;
}

// A sheet that is called 2024 goes before the 2024th.
std::optional<std::size_t> sheet_by_number(const std::string& wanted, std::size_t sheets) {
  const std::int64_t number = to_integer(wanted).value_or(0);
  return number >= 1 && std::cmp_less_equal(number, sheets) ? std::optional<std::size_t>(number - 1) : std::nullopt;
}

void move_to_sheet(Workbook& workbook, const Expected& expected) {
  const std::string& wanted = expected.options.input.sheet;
  Names names;
  while (const std::optional<Sheet> sheet = wanted.empty() ? std::nullopt : workbook.next_sheet()) {
    // Spreadsheets let no two names differ only in case.
    if (lower_case(sheet->name) == lower_case(wanted)) return;
    names.push_back(shown(sheet->name));
  }
  const auto index = wanted.empty() ? default_sheet(workbook, expected) : sheet_by_number(wanted, names.size());
  if (!index) {
    throw Refusal("the workbook has no sheet " + shown(wanted) + ": it has " + join(names), sqlstate::kBadArgument);
  }
  workbook.rewind();
  for (std::size_t passed = 0; passed <= *index; ++passed) workbook.next_sheet();
}

// A line for each row, in the syntax of formats/copy_text.h. An empty row is an empty line, so that a line's number is
// that of its row.
class SheetText final : public ByteSource {
 public:
  SheetText(const Part& part, const Expected& expected)
      : options_(expected.options), file_(part), stored_size_(stored_size(part)) {
    std::shared_ptr<ZipFile> zip = open_zip();
    packed_size_ = zip->size();
    workbook_ = zip->find("content.xml") ? open_ods(std::move(zip)) : open_xlsx(std::move(zip));
    move_to_sheet(*workbook_, expected);
    // A row does not store the empty cells at its end, so the first rows together give the width.
    for (std::size_t bytes = 0; head_.size() < options_.input.skip + kHeadRows && bytes < kHeadBytes;) {
      if (!workbook_->next_row(row_)) break;
      bytes += row_.bytes + row_.cells.size() * sizeof(SheetCell);
      width_ = std::max(width_, head_.emplace_back(std::move(row_)).width());
    }
  }

  std::size_t read(std::span<char> out) override {
    if (unread_.empty()) unread_ = next_line();
    const std::size_t size = unread_.copy(out.data(), out.size());
    unread_.remove_prefix(size);
    return size;
  }

  [[nodiscard]] std::size_t stored_bytes(std::size_t /*given*/) const override {
    return static_cast<std::size_t>(workbook_->progress() * static_cast<double>(stored_size_));
  }

 private:
  [[nodiscard]] std::shared_ptr<ZipFile> open_zip() const {
    try {
      return std::make_shared<ZipFile>(file_.path(), kMaxWorkbookRatio);
    } catch (const Refusal& refusal) {
      if (refusal.sqlstate() != sqlstate::kBadFile) throw;
      throw refusal.with_hint("A workbook is a zip file. Save an .xls, or one with a password, as a plain .xlsx.");
    }
  }

  std::string_view next_line() {
    if (lines_done_ == row_end_) {
      if (!next_row()) return {};
      spell_row();
      // Repeated cells and shared texts make much of little.
      check_unpacked_size(text_size_ += line_.size() * row_.repeat, packed_size_, kMaxArchiveRatio);
      row_end_ = row_.index + row_.repeat;
    }
    return lines_done_++ < row_.index ? std::string_view("\n") : line_;
  }

  bool next_row() {
    if (!head_.empty()) {
      row_ = std::move(head_.front());
      head_.pop_front();
      return true;
    }
    if (workbook_->next_row(row_)) return true;
    workbook_->finish();
    return false;
  }

  void spell_row() {
    // The header can name no cell beyond the first rows.
    const std::size_t width = options_.merge.extra_columns == "skip" ? width_ : std::max(width_, row_.width());
    line_.clear();
    std::size_t column = 0;
    for (const SheetCell& cell : row_.cells) {
      for (std::size_t at = cell.column; at < std::min(cell.column + cell.repeat, width); ++at) {
        line_.append(at - std::exchange(column, at), '\t');
        append_cell(cell, at);
      }
    }
    line_.append(width - 1 - column, '\t') += '\n';
  }

  void append_cell(const SheetCell& cell, std::size_t column) {
    const InputOptions& input = options_.input;
    std::string_view text = cell.text;
    const std::size_t start = line_.size();
    if (cell.kind == SheetCell::Kind::kUncalculated) line_.append(kUncalculatedMark) += cell_name(row_.index, column);
    if (cell.kind == SheetCell::Kind::kError) line_ += kErrorMark;
    if (!input.keep_spaces && !input.exact) {
      text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
      text = text.substr(0, text.find_last_not_of(" \t") + 1);
    }
    append_escaped(line_, text, '\t');
    // The option is for the numbers that are stored as text, and must not turn 1.234 into a thousand and more.
    if (cell.kind == SheetCell::Kind::kNumber && input.decimal_mark == ",") {
      std::replace(line_.begin() + start, line_.end(), '.', ',');
    }
  }

  const Options& options_;
  SeekableFile file_;
  std::size_t stored_size_;
  std::size_t packed_size_ = 0;
  std::unique_ptr<Workbook> workbook_;
  std::deque<SheetRow> head_;
  std::size_t width_ = 0;
  SheetRow row_;
  std::size_t row_end_ = 0;
  std::string line_;
  std::string_view unread_;
  std::size_t lines_done_ = 0;
  std::size_t text_size_ = 0;
};

}  // namespace

std::unique_ptr<Reader> open_sheet(const Part& part, const Expected& expected) {
  const auto open = [&] { return std::make_unique<SheetText>(part, expected); };
  const Part text{"", {}, std::make_shared<Member>(Member{part.file(), 0, open})};
  return open_delimited(text, Syntax::kSheet, expected);
}

}  // namespace zipper::cli
