#include "cli/formats/workbook.h"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <utility>

#include "cli/errors.h"
#include "cli/input_limits.h"
#include "cli/spelling.h"

namespace zipper::cli {
namespace {

std::size_t index_of(const ZipFile& zip, const std::string& name) {
  const std::optional<std::size_t> index = zip.find(name);
  if (!index) refuse_workbook("it lacks " + shown(name));
  return *index;
}

}  // namespace

void SheetRow::start(std::size_t at, std::size_t times) {
  index = at;
  repeat = times;
  cells.clear();
  bytes = 0;
}

void SheetRow::add(SheetCell cell) {
  if (cell.text.empty() && cell.kind != SheetCell::Kind::kUncalculated) return;
  check_count(index + repeat, kMaxSheetRows, "rows");
  check_count(cell.column + cell.repeat, kMaxFields, "columns");
  if (cell.column < width()) refuse_workbook("cell " + cell_name(index, cell.column) + " is out of order");
  bytes += cell.text.size() * cell.repeat;
  if (bytes > kMaxSheetRowMebibytes << 20U) {
    throw Refusal(index + 1, "the row is longer than the limit of " + std::to_string(kMaxSheetRowMebibytes) + " MiB",
                  sqlstate::kPastLimit);
  }
  cells.push_back(std::move(cell));
}

XmlEntry::XmlEntry(ZipFile& zip, const std::string& name)
    : size(zip.entry(index_of(zip, name)).size), xml(zip.open(index_of(zip, name)), name) {}

void refuse_workbook(const std::string& problem) { throw Refusal("the workbook is damaged: " + problem); }

void check_count(std::size_t count, std::size_t limit, const char* things) {
  if (count <= limit) return;
  throw Refusal("the workbook has more than the limit of " + std::to_string(limit) + " " + things,
                sqlstate::kPastLimit);
}

std::size_t count_in(std::string_view attribute, std::size_t absent) {
  if (attribute.empty()) return absent;
  const std::int64_t count = to_integer(trimmed(attribute)).value_or(-1);
  if (!std::in_range<std::uint32_t>(count)) refuse_workbook(shown(attribute) + " is no count");
  return count;
}

double number_in(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end()) refuse_workbook(shown(text) + " is no number");
  return number;
}

std::string spell_stored_number(std::string_view text) {
  // A program may write more digits of a whole number than a spreadsheet would keep.
  const std::string_view magnitude = text.substr(text.starts_with('-') ? 1 : 0);
  if (!magnitude.empty() && magnitude.find_first_not_of("0123456789") == std::string_view::npos)
    return std::string(text);
  const double number = number_in(text);
  if (number == 0) return "0";
  if (!std::isfinite(number)) return std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
  std::array<char, 32> buffer{};
  std::string digits(buffer.data(),
                     std::to_chars(buffer.begin(), buffer.end(), number, std::chars_format::scientific).ptr);
  const std::size_t mark = digits.find('e');
  const int exponent = std::stoi(digits.substr(mark + 1));
  constexpr int kMostZeros = 40;
  if (std::abs(exponent) > kMostZeros) return digits;
  digits.erase(mark);
  const std::size_t point = digits.find('.');
  const int decimals = point == std::string::npos ? 0 : static_cast<int>(mark - point - 1);
  std::erase(digits, '.');
  return spell_decimal(std::move(digits), decimals - exponent);
}

std::string spell_iso_time(std::string text, bool shows_time) {
  constexpr std::size_t kDayBytes = std::string_view("YYYY-MM-DD").size();
  if (text.size() < kDayBytes || text[4] != '-') return text.erase(0, text.starts_with('T') ? 1 : 0);
  if (text.find_first_not_of("T0:.", kDayBytes) == std::string::npos) {
    return text.substr(0, kDayBytes) + (shows_time ? " 00:00:00" : "");
  }
  if (text[kDayBytes] == 'T') text[kDayBytes] = ' ';
  // As in an .xlsx, a fraction of a second has no zeros at its end.
  if (text.find('.') != std::string::npos && text.find_first_of("Z+-", kDayBytes) == std::string::npos) {
    text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
  }
  return text;
}

std::string cell_name(std::size_t row, std::size_t column) {
  constexpr std::size_t kLetters = 26;
  std::string name = std::to_string(row + 1);
  for (std::size_t rest = column + 1; rest > 0; rest = (rest - 1) / kLetters) {
    name.insert(name.begin(), static_cast<char>('A' + (rest - 1) % kLetters));
  }
  return name;
}

}  // namespace zipper::cli
