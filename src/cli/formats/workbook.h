#pragma once

// What the readers of .xlsx and .ods have in common. libzip and Expat parse the files. liborcus is not used, as it
// leaves inline strings and errors out without a word, and holds a whole sheet in memory.

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/input/xml_reader.h"
#include "cli/input/zip_file.h"

namespace zipper::cli {

struct SheetCell {
  enum class Kind { kText, kNumber, kError, kUncalculated };

  Kind kind = Kind::kText;
  std::string text;  // Dates, times and booleans are spelled out as text.
  std::size_t column = 0;
  std::size_t repeat = 1;
};

// Rows and columns count from 0.
struct SheetRow {
  std::size_t index = 0;
  std::size_t repeat = 1;
  std::vector<SheetCell> cells;  // Those that hold something, from left to right.
  std::size_t bytes = 0;

  void start(std::size_t at, std::size_t times = 1);
  // Leaves out an empty cell, and refuses one that is past a limit.
  void add(SheetCell cell);
  [[nodiscard]] std::size_t width() const { return cells.empty() ? 0 : cells.back().column + cells.back().repeat; }
};

struct Sheet {
  std::string name;
  bool hidden = false;
};

class Workbook {
 public:
  Workbook() = default;
  Workbook(const Workbook&) = delete;
  Workbook& operator=(const Workbook&) = delete;
  virtual ~Workbook() = default;

  // Moves to the next sheet, wherever it is in this one.
  virtual std::optional<Sheet> next_sheet() = 0;

  // Reads the sheet's next row that holds something.
  virtual bool next_row(SheetRow& row) = 0;

  // Verifies the checksum of the sheet's entry. Only rewind() may follow.
  virtual void finish() = 0;

  // Goes back to before the first sheet.
  virtual void rewind() = 0;

  // How much of the sheet's entry has been read, from 0 to 1.
  [[nodiscard]] virtual double progress() const = 0;
};

[[nodiscard]] std::unique_ptr<Workbook> open_xlsx(std::shared_ptr<ZipFile> zip);
[[nodiscard]] std::unique_ptr<Workbook> open_ods(std::shared_ptr<ZipFile> zip);

// An entry of a workbook's zip file, open at its root element.
struct XmlEntry {
  XmlEntry(ZipFile& zip, const std::string& name);

  [[nodiscard]] double progress() const { return static_cast<double>(xml.bytes_read()) / static_cast<double>(size); }

  std::size_t size;
  XmlReader xml;
};

[[noreturn]] void refuse_workbook(const std::string& problem);

// Refuses more sheets, styles or the like than any spreadsheet program writes.
void check_count(std::size_t count, std::size_t limit, const char* things);

// An attribute that holds a count, or `absent` if it is empty.
[[nodiscard]] std::size_t count_in(std::string_view attribute, std::size_t absent);

[[nodiscard]] double number_in(std::string_view text);

// With the fewest digits that give the stored number: 1.1 for 1.1000000000000001, and 1000000 for 1E+6.
[[nodiscard]] std::string spell_stored_number(std::string_view text);

// A date or time of ISO 8601, as other dates are spelled. Midnight is kept only if the cell shows its time.
[[nodiscard]] std::string spell_iso_time(std::string text, bool shows_time);

// Such as B7.
[[nodiscard]] std::string cell_name(std::size_t row, std::size_t column);

}  // namespace zipper::cli
