#include "cli/formats/chosen_types.h"

#include "cli/input/dates_in_text.h"
#include "cli/text.h"

namespace zipper::cli {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kNone = std::string_view::npos;

const char* loss_in_number(std::string_view text) {
  constexpr std::size_t kShortestPhoneNumber = 7;
  if (text.starts_with('+') && text.size() > kShortestPhoneNumber && text.find_first_of(".,") == kNone) {
    return "drop its plus sign";
  }
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  if (text.size() > 1 && text[0] == '0' && is_digit(text[1])) return "drop its leading zero";
  // A spreadsheet has rounded a long id to 1.2E+19, or 12E3 is a code. 1.25E+02 has all its digits.
  const std::size_t letter = text.find_first_of("eE");
  if (letter == kNone || letter == 0) return nullptr;
  const std::size_t mark = text.find_first_of(".,");
  const auto decimals = static_cast<std::int64_t>(mark < letter ? letter - mark - 1 : 0);
  text.remove_prefix(letter + (text.substr(letter + 1).starts_with('+') ? 2 : 1));
  return to_integer(text).value_or(0) > decimals ? "fill it up with zeros" : nullptr;
}

const char* loss_in_time(std::string_view text, const std::string& type) {
  // The server refuses a spreadsheet's serial number, and the hint then names it.
  if (text.size() == std::string_view("45322").size() && text.find_first_not_of(kDigits) == kNone) return nullptr;
  if (has_short_year(text)) return "guess its century";
  std::size_t start = text.find(':');
  if (start != kNone) {
    while (start > 0 && is_digit(text[start - 1])) --start;
  } else if (start = text.find('T'); start == kNone || start == 0 || !is_digit(text[start++ - 1])) {
    return nullptr;
  }
  const std::string_view clock = text.substr(start, text.find_first_not_of("0123456789:.", start) - start);
  const std::string rest = lower_case(std::string(trimmed(text.substr(start + clock.size()))));
  const bool is_midnight =
      clock.substr(rest.starts_with("am") && clock.starts_with("12") ? 2 : 0).find_first_not_of("0:.") == kNone;
  if (type == "date" && (!is_midnight || rest.starts_with("pm"))) return "drop its time of day";
  const std::size_t point = clock.find('.');
  if (point != kNone && clock.find_first_not_of('0', point + std::string_view(".123456").size()) != kNone)
    return "round it";
  if (type == "timestamp with time zone") return nullptr;
  const std::string_view zone =
      trimmed(std::string_view(rest).substr(rest.starts_with("am") || rest.starts_with("pm") ? 2 : 0));
  // What follows the time may also be the year.
  return zone.find_first_not_of(kDigits) != kNone && zone != "bc" ? "drop its time zone" : nullptr;
}

}  // namespace

void require_lossless(std::string_view text, const Column& column, std::size_t line) {
  const char* loss = nullptr;
  if (column.is(ColumnKind::kInteger) || (column.is(ColumnKind::kNumber) && column.type == "numeric")) {
    loss = loss_in_number(trimmed(text));
  } else if (column.type == "date" || (column.type.starts_with("timestamp") && !column.array)) {
    loss = loss_in_time(trimmed(text), column.type);
  }
  if (loss == nullptr) return;
  throw BadValue(line, "column " + shown(column.name) + " holds " + shown(text) + ", and the type " + column.type +
                           " that init chose would " + loss +
                           "\nHINT:  Mend the file, or change the column's type. To set such rows aside, pass "
                           "--max-rejected, and to load them all the same, --force.");
}

}  // namespace zipper::cli
