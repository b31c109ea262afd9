#include "cli/input/number_style.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "cli/errors.h"
#include "cli/text.h"

namespace zipper::cli {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::size_t kGroup = 3;

// Moves the digits at the start of `text` to `number`, and says how many there were.
std::size_t take_digits(std::string_view& text, std::string& number) {
  const std::size_t count = std::min(text.find_first_not_of(kDigits), text.size());
  number += text.substr(0, count);
  text.remove_prefix(count);
  return count;
}

bool take(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// The number in PostgreSQL's spelling, if `text` is one under this decimal mark.
std::optional<std::string> read_with(char mark, std::string_view text) {
  const std::array<std::string_view, 6> separators = {mark == '.' ? "," : ".", " ", "\u00a0", "\u202f", "'", "\u2019"};
  std::string number = take(text, "-") || take(text, "\u2212") ? "-" : "";
  if (number.empty()) take(text, "+");
  const bool leading_zero = text.starts_with('0');
  const std::size_t leading = take_digits(text, number);
  while (std::ranges::any_of(separators, [&](std::string_view separator) { return take(text, separator); })) {
    if (leading_zero || leading == 0 || leading > kGroup || take_digits(text, number) != kGroup) return std::nullopt;
  }
  if (take(text, {&mark, 1})) {
    number += '.';
    take_digits(text, number);
  }
  const bool exponent = text.starts_with('e') || text.starts_with('E');
  if (number.find_first_of(kDigits) == std::string::npos || !(text.empty() || exponent)) return std::nullopt;
  return number.append(text);
}

[[noreturn]] void refuse_ambiguous(const std::string& number) {
  throw Refusal("the number " + number + " is ambiguous: its mark could be for decimals or for thousands" +
                "\nHINT:  Name the one for decimals: --decimal-mark . or --decimal-mark ,");
}

}  // namespace

void drop_zero_fraction(std::string& number) {
  const std::size_t last = number.find_last_not_of('0');
  if (last != std::string::npos && last > 0 && number[last] == '.') number.erase(last);
}

void NumberStyle::respell(std::string& value, bool integer, std::size_t line, const std::string& column) {
  // Most numbers have nothing to respell, and nothing new to tell of the file.
  const auto mark = std::ranges::find_if_not(value, is_digit);
  if (mark == value.end()) return;
  if (*mark == '.' && !integer && reads_points() && std::all_of(mark + 1, value.end(), is_digit)) {
    return;
  }

  const auto place = [&] { return shown_at(value, line, column); };
  const auto remember = [&](std::string& first) {
    if (first.empty()) first = place();
  };
  std::optional<std::string> by_point = read_with('.', trimmed(value));
  std::optional<std::string> by_comma = read_with(',', trimmed(value));
  if (!by_point && !by_comma) return;  // NaN, say. The column's type judges it.

  if (mark_ != '\0') {
    (mark_ == '.' ? by_comma : by_point).reset();
    if (!by_point && !by_comma) throw Refusal("the number " + place() + " does not fit --decimal-mark " + mark_);
  } else if (!by_comma) {
    remember(with_point_);
  } else if (!by_point) {
    remember(with_comma_);
  } else if (by_point != by_comma) {
    // 1.234 is also PostgreSQL's own spelling, so it stands unless the rest of the file speaks against it.
    if (integer || value.find(',') != std::string::npos) refuse_ambiguous(place());
    remember(doubtful_);
  }
  value = by_point.value_or(by_comma.value_or(""));
  if (integer) drop_zero_fraction(value);
}

void NumberStyle::settle() const {
  if (!with_point_.empty() && !with_comma_.empty()) {
    throw Refusal("the numbers " + with_point_ + " and " + with_comma_ + " have different decimal marks");
  }
  if (!doubtful_.empty() && with_point_.empty() && (commas_likely_ || !with_comma_.empty())) {
    refuse_ambiguous(doubtful_);
  }
}

}  // namespace zipper::cli
