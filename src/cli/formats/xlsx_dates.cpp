#include "cli/formats/xlsx_dates.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "cli/spelling.h"

namespace zipper::cli {

// The numbers are those of ECMA-376, part 1, 18.8.30, with its East Asian and Thai ones.
NumberFormat built_in_format(std::size_t id) {
  const auto among = [id](std::size_t first, std::size_t last) { return id >= first && id <= last; };
  if (id == 22 || id == 77) return NumberFormat::kTimestamp;
  if (id == 46 || id == 79) return NumberFormat::kDuration;
  if (among(18, 21) || among(32, 35) || among(45, 47) || among(55, 56) || among(75, 80)) return NumberFormat::kTime;
  return among(14, 17) || among(27, 36) || among(50, 58) || among(71, 81) ? NumberFormat::kDate : NumberFormat::kPlain;
}

NumberFormat format_of_code(std::string_view code) {
  std::string letters;
  for (std::size_t index = 0; index < code.size() && code[index] != ';'; ++index) {
    const char byte = code[index];
    if (byte == '\\' || byte == '_' || byte == '*') {
      ++index;
    } else if (byte == '"' || byte == '[') {
      const std::size_t end = std::min(code.find(byte == '[' ? ']' : '"', index + 1), code.size());
      const std::string_view inner = code.substr(index + 1, end - index - 1);
      // Other brackets hold a colour, a condition or a locale.
      if (byte == '[' && !inner.empty() && inner.find_first_not_of("hHmMsS") == std::string_view::npos) {
        return NumberFormat::kDuration;
      }
      index = end;
    } else {
      letters += static_cast<char>(std::tolower(static_cast<unsigned char>(byte)));
    }
  }
  const auto has = [&](const char* any) { return letters.find_first_of(any) != std::string::npos; };
  // Programs write a unit without its quotes, as in 0.00 USD. The only digits of a time are those after its seconds.
  const std::size_t digit = letters.find_first_of("0#?");
  const bool has_digits = digit != std::string::npos && !(digit >= 2 && letters[digit - 2] == 's');
  if (has_digits || letters.starts_with("general") || letters == "standard") return NumberFormat::kPlain;
  if (has("hs")) return has("yd") ? NumberFormat::kTimestamp : NumberFormat::kTime;
  return has("ymd") ? NumberFormat::kDate : NumberFormat::kPlain;
}

std::optional<std::string> spell_serial(double days, NumberFormat format, DateSystem system) {
  constexpr std::int64_t kDay = 86'400'000;
  constexpr std::int64_t kDaysFrom1899 = 25569;  // To 1970-01-01.
  constexpr std::int64_t kDaysFrom1904 = 24107;
  constexpr std::int64_t kFalseLeapDay = 60;
  constexpr double kPastYear9999 = 2'958'466;
  if (!(std::abs(days) < kPastYear9999)) return std::nullopt;
  std::int64_t time = std::llround(days * kDay);
  if (format == NumberFormat::kDuration || (format == NumberFormat::kTime && time >= 0 && time <= kDay)) {
    return spell_time(time, TimeUnit::kMilli);
  }
  if (system == DateSystem::k1900 && time / kDay == kFalseLeapDay) return "1900-02-29";
  if (system == DateSystem::k1900 && time >= kDay && time / kDay < kFalseLeapDay) time += kDay;
  time -= (system == DateSystem::k1904 ? kDaysFrom1904 : kDaysFrom1899) * kDay;
  if (format == NumberFormat::kDate && time % kDay == 0) return spell_date(time / kDay);
  return spell_timestamp(time, TimeUnit::kMilli);
}

}  // namespace zipper::cli
