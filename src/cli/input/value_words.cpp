#include "cli/input/value_words.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <chrono>
#include <cmath>
#include <map>

namespace zipper::cli {
namespace {

using core::ValueForm;

constexpr std::size_t kMaxDigits = 18;
constexpr std::int64_t kSecondsInDay = 86400;
constexpr std::int64_t kMicros = 1'000'000;
constexpr std::size_t kDateSize = std::string_view("2020-06-21").size();
constexpr std::size_t kTimestampSize = std::string_view("2020-06-21 10:00:00").size();

unsigned digit_of(char byte) { return static_cast<unsigned char>(byte) - unsigned{'0'}; }

// Appends the digits at the start of `text` to `number`, which may wrap around, and says how many there were.
std::size_t take_digits(std::string_view& text, std::uint64_t& number) {
  std::size_t count = 0;
  for (; count < text.size() && digit_of(text[count]) <= 9; ++count) number = number * 10 + digit_of(text[count]);
  text.remove_prefix(count);
  return count;
}

bool take(std::string_view& text, char byte) {
  if (!text.starts_with(byte)) return false;
  text.remove_prefix(1);
  return true;
}

struct Number {
  std::int64_t digits;  // Only if there are at most kMaxDigits.
  std::size_t count;
  std::size_t scale;
};

// Such as -12.50, without a leading zero or an exponent.
bool read_number(std::string_view text, Number& number) {
  const bool is_negative = take(text, '-');
  const bool starts_with_zero = text.starts_with('0');
  std::uint64_t digits = 0;
  const std::size_t whole = take_digits(text, digits);
  const bool has_point = take(text, '.');
  const std::size_t scale = has_point ? take_digits(text, digits) : 0;
  number = {static_cast<std::int64_t>(is_negative ? 0 - digits : digits), whole + scale, scale};
  return text.empty() && whole > 0 && (whole == 1 || !starts_with_zero) && has_point == (scale > 0);
}

bool read_integer(std::string_view text, std::uint64_t& word) {
  Number number{};
  if (!read_number(text, number) || number.scale > 0) return false;
  const bool fits = number.count <= kMaxDigits ||
                    std::from_chars(text.data(), text.data() + text.size(), number.digits).ec == std::errc();
  word = number.digits;
  return fits;
}

bool read_decimal(std::string_view text, std::uint64_t& word) {
  Number number{};
  if (!read_number(text, number) || number.count > kMaxDigits) return false;
  const std::optional<std::uint64_t> packed = core::Decimal{number.digits, static_cast<int>(number.scale)}.to_word();
  word = packed.value_or(0);
  return packed.has_value();
}

// Both this and the server round to the nearest.
template <typename Float>
bool read_float(std::string_view text, std::uint64_t& word) {
  Number number{};
  Float value = 0;
  if (!read_number(text, number) || std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) {
    return false;
  }
  word = std::bit_cast<std::uint64_t>(static_cast<double>(value));
  return std::isnormal(value) || text.find_first_not_of("-0.") == std::string_view::npos;
}

bool read_boolean(std::string_view text, std::uint64_t& word) {
  word = text == "t" || text == "true" || text == "1" || text == "True" || text == "TRUE" ? 1 : 0;
  return word == 1 || text == "f" || text == "false" || text == "0" || text == "False" || text == "FALSE";
}

// At least 100 unless both are digits.
unsigned two_digits(const char* text) {
  const unsigned tens = digit_of(text[0]);
  const unsigned ones = digit_of(text[1]);
  return tens > 9 || ones > 9 ? 100 : tens * 10 + ones;
}

// `text` has at least a date's size.
bool read_day(const char* text, std::int64_t& days) {
  namespace time = std::chrono;
  const unsigned century = two_digits(text);
  const unsigned year = two_digits(text + 2);
  const time::year_month_day day{time::year(static_cast<int>(century * 100 + year)), time::month(two_digits(text + 5)),
                                 time::day(two_digits(text + 8))};
  if (text[4] != '-' || text[7] != '-' || century == 0 || century > 99 || year > 99 || !day.ok()) return false;
  days = (time::sys_days(day) - time::sys_days(time::year(2000) / 1 / 1)).count();
  return true;
}

// Leaves what follows the time of day in `text`.
bool take_timestamp(std::string_view& text, std::int64_t& seconds, std::int64_t& micros) {
  if (text.size() < kDateSize || !read_day(text.data(), seconds)) return false;
  seconds *= kSecondsInDay;
  if (text.size() == kDateSize) {
    text = {};
    return true;
  }
  if (text.size() < kTimestampSize) return false;
  const char* clock = text.data() + kDateSize;
  const unsigned hour = two_digits(clock + 1);
  const unsigned minute = two_digits(clock + 4);
  const unsigned second = two_digits(clock + 7);
  if ((*clock != ' ' && *clock != 'T') || clock[3] != ':' || clock[6] != ':' || hour > 23 || minute > 59 ||
      second > 59) {
    return false;
  }
  seconds += (hour * 60 + minute) * 60 + second;
  text.remove_prefix(kTimestampSize);
  if (!take(text, '.')) return true;
  constexpr std::array<std::int64_t, 7> kFactors{0, 100000, 10000, 1000, 100, 10, 1};
  std::uint64_t fraction = 0;
  const std::size_t places = take_digits(text, fraction);
  if (places == 0 || places >= kFactors.size()) return false;
  micros = static_cast<std::int64_t>(fraction) * kFactors[places];
  return true;
}

// Z, +02, +02:00 or +0200, in seconds.
bool read_offset(std::string_view text, std::int64_t& offset) {
  if (text == "Z") return true;
  take(text, ' ');
  const bool is_west = take(text, '-');
  if ((!is_west && !take(text, '+')) || text.size() < 2) return false;
  const unsigned hours = two_digits(text.data());
  text.remove_prefix(2);
  if (text.size() == 3) take(text, ':');
  const unsigned minutes = text.size() == 2 ? two_digits(text.data()) : 0;
  offset = std::int64_t{hours * 60 + minutes} * (is_west ? -60 : 60);
  return (text.empty() || text.size() == 2) && hours <= 15 && minutes <= 59;
}

// No offset is as long as a day, so the local time may stand for the instant.
bool find_offset(std::span<const core::ZoneSpan> zone, std::int64_t local, std::int64_t& offset) {
  const auto next = std::ranges::upper_bound(zone, local - kSecondsInDay, {}, &core::ZoneSpan::from);
  if (next == zone.begin() || next == zone.end() || next->from <= local + kSecondsInDay) return false;
  offset = (next - 1)->offset;
  return true;
}

bool read_timestamp(std::string_view text, bool is_instant, std::span<const core::ZoneSpan> zone, std::uint64_t& word) {
  std::int64_t seconds = 0;
  std::int64_t micros = 0;
  std::int64_t offset = 0;
  if (!take_timestamp(text, seconds, micros)) return false;
  const bool is_whole =
      is_instant ? (text.empty() ? find_offset(zone, seconds, offset) : read_offset(text, offset)) : text.empty();
  word = (seconds - offset) * kMicros + micros;
  return is_whole;
}

}  // namespace

ValueForm word_form_of(const std::string& type) {
  static const std::map<std::string, ValueForm> forms = {{"boolean", ValueForm::kBoolean},
                                                         {"smallint", ValueForm::kInteger},
                                                         {"integer", ValueForm::kInteger},
                                                         {"bigint", ValueForm::kInteger},
                                                         {"numeric", ValueForm::kDecimal},
                                                         {"real", ValueForm::kReal},
                                                         {"double precision", ValueForm::kDouble},
                                                         {"date", ValueForm::kDate},
                                                         {"timestamp without time zone", ValueForm::kTimestamp},
                                                         {"timestamp with time zone", ValueForm::kInstant}};
  const auto found = forms.find(type);
  return found == forms.end() ? ValueForm::kText : found->second;
}

[[gnu::flatten]] bool read_word(std::string_view text, ValueForm form, std::span<const core::ZoneSpan> zone,
                                std::uint64_t& word) {
  switch (form) {
    case ValueForm::kBoolean:
      return read_boolean(text, word);
    case ValueForm::kInteger:
      return read_integer(text, word);
    case ValueForm::kDecimal:
      return read_decimal(text, word);
    case ValueForm::kReal:
      return read_float<float>(text, word);
    case ValueForm::kDouble:
      return read_float<double>(text, word);
    case ValueForm::kDate: {
      std::int64_t days = 0;
      if (text.size() != kDateSize || !read_day(text.data(), days)) return false;
      word = days;
      return true;
    }
    case ValueForm::kTimestamp:
    case ValueForm::kInstant:
      return read_timestamp(text, form == ValueForm::kInstant, zone, word);
    default:
      return false;
  }
}

std::optional<Uuid> read_uuid(std::string_view text) {
  const auto nibble = [](char byte) {
    const unsigned letter = (static_cast<unsigned char>(byte) | 0x20U) - unsigned{'a'};
    return digit_of(byte) <= 9 ? digit_of(byte) : letter < 6 ? letter + 10 : 0x100;
  };
  Uuid uuid{};
  for (std::size_t index = 0; index < uuid.size(); ++index) {
    if (index >= 4 && index <= 10 && index % 2 == 0) take(text, '-');
    const unsigned byte = text.size() < 2 ? 0x100 : nibble(text[0]) << 4U | nibble(text[1]);
    if (byte > 0xFF) return std::nullopt;
    uuid[index] = static_cast<char>(byte);
    text.remove_prefix(2);
  }
  return text.empty() ? std::optional(uuid) : std::nullopt;
}

}  // namespace zipper::cli
