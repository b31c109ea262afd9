#include "cli/formats/narrowest_type.h"

#include "cli/text.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <utility>

namespace zipper::cli {
namespace {

enum Fit : unsigned {
  kBoolean = 1U << 0U,
  kInteger = 1U << 1U,
  kBigint = 1U << 2U,
  kNumeric = 1U << 3U,
  kDate = 1U << 4U,
  kTimestamp = 1U << 5U,
  kTimestamptz = 1U << 6U,
  kUuid = 1U << 7U,
  kAnyNumber = 1U << 8U,
  kAnyTime = 1U << 9U,
  kLsn = 1U << 10U,
};

constexpr std::string_view kDigits = "0123456789";

// In `pattern`, 0 is a digit and x a small hexadecimal one. Takes what fits off the start of `text`.
bool take(std::string_view& text, std::string_view pattern) {
  const auto fits = [](char byte, char wanted) {
    const bool digit = is_digit(byte);
    return wanted == '0' ? digit : wanted == 'x' ? digit || (byte >= 'a' && byte <= 'f') : byte == wanted;
  };
  if (!std::ranges::equal(text.substr(0, pattern.size()), pattern, fits)) return false;
  text.remove_prefix(pattern.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of(kDigits));
  text.remove_prefix(digits.size());
  return digits;
}

int two_digits(std::string_view text, std::size_t at) { return (text[at] - '0') * 10 + text[at + 1] - '0'; }

// Only those that come back from the type as they were written.
unsigned numbers_that_fit(std::string_view text) {
  if (text.empty() || !is_plain_number(text)) return 0;
  if (const auto whole = to_integer(text); whole && std::to_string(*whole) == text) {
    return (std::in_range<std::int32_t>(*whole) ? kInteger : 0U) | kBigint | kNumeric | kAnyNumber;
  }
  constexpr std::size_t kLongest = 1000;
  if (text.size() > kLongest) return 0;
  const bool negative_zero = take(text, "-") && text.find_first_not_of("0.") == std::string_view::npos;
  const std::string_view whole = take_digits(text);
  const bool bare_point = take(text, ".") && take_digits(text).empty();
  const bool kept = text.empty() && !negative_zero && !bare_point && (whole.size() == 1 || whole > "1");
  return (kept ? kNumeric : 0U) | kAnyNumber;
}

unsigned times_that_fit(std::string_view text) {
  const std::string_view whole = text;
  if (!take(text, "0000-00-00")) return 0;
  const int year = two_digits(whole, 0) * 100 + two_digits(whole, 2);
  if (year == 0 || !(std::chrono::year(year) / two_digits(whole, 5) / two_digits(whole, 8)).ok()) return 0;
  if (text.empty()) return kDate | kTimestamp | kAnyTime;
  if (!take(text, " 00:00") && !take(text, "T00:00")) return 0;
  const bool has_seconds = take(text, ":00");
  if (two_digits(whole, 11) > 23 || two_digits(whole, 14) > 59 || (has_seconds && two_digits(whole, 17) > 59)) return 0;
  const std::string_view fraction = has_seconds && take(text, ".") ? take_digits(text) : "";
  const bool rounded = fraction.find_first_not_of('0', 6) != std::string_view::npos;
  if (text.empty()) return (rounded ? 0U : kTimestamp) | kAnyTime;
  const bool has_offset = take(text, "+00") || take(text, "-00");
  if (has_offset && !take(text, ":00")) take(text, "00");
  if (has_offset ? !text.empty() : text != "Z") return 0;
  return (rounded ? 0U : kTimestamptz) | kAnyTime;
}

unsigned types_that_fit(const Value& value) {
  using Form = Value::Form;
  if (value.form == Form::kBoolean) return kBoolean;
  if (value.form == Form::kNumber) return numbers_that_fit(value.text) | kNumeric;
  if (value.form == Form::kNested) return 0;
  std::string_view text = value.text;
  // A format that has numbers means text by "12".
  const unsigned numbers = numbers_that_fit(text) & (value.form == Form::kString ? kAnyNumber : ~0U);
  const bool boolean = value.form == Form::kUntyped && (text == "true" || text == "false" || text == "True" ||
                                                        text == "False" || text == "TRUE" || text == "FALSE");
  const unsigned fits = numbers | times_that_fit(text) | (boolean ? kBoolean : 0U) | (is_lsn(text) ? kLsn : 0U);
  return take(text, "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx") && text.empty() ? kUuid : fits;
}

}  // namespace

void NarrowestType::observe(const Value& value) {
  if (!value.has_text()) return;
  has_nested_ = has_nested_ || value.form == Value::Form::kNested;
  has_untyped_ = has_untyped_ || value.form == Value::Form::kUntyped;
  if (fitting_ != 0) fitting_ &= types_that_fit(value);
}

std::string NarrowestType::name() const {
  if (has_nested_ && !has_untyped_) return "jsonb";
  static constexpr std::array<std::pair<Fit, const char*>, 8> kNames = {{{kBoolean, "boolean"},
                                                                         {kInteger, "integer"},
                                                                         {kBigint, "bigint"},
                                                                         {kNumeric, "numeric"},
                                                                         {kDate, "date"},
                                                                         {kTimestamp, "timestamp"},
                                                                         {kTimestamptz, "timestamptz"},
                                                                         {kUuid, "uuid"}}};
  const auto* const found =
      std::ranges::find_if(kNames, [&](const auto& type) { return (fitting_ & type.first) != 0; });
  return fitting_ == kAll || found == kNames.end() ? "text" : found->second;
}

std::string NarrowestType::ordering_name() const {
  if ((fitting_ & kAnyNumber) != 0) return "numeric";
  if ((fitting_ & kLsn) != 0) return "pg_lsn";
  if ((fitting_ & kTimestamp) != 0) return "timestamp";
  return (fitting_ & kAnyTime) != 0 ? "timestamptz" : "";
}

bool is_lsn(std::string_view text) {
  const auto is_half = [](std::string_view half) {
    return !half.empty() && half.size() <= 8 &&
           half.find_first_not_of("0123456789ABCDEFabcdef") == std::string_view::npos;
  };
  const std::size_t slash = text.find('/');
  return slash != std::string_view::npos && is_half(text.substr(0, slash)) && is_half(text.substr(slash + 1));
}

}  // namespace zipper::cli
