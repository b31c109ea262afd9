#include "cli/spelling.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <utility>

namespace zipper::cli {
namespace {

constexpr std::int64_t kSecondsInDay = 86400;
constexpr std::string_view kHex = "0123456789abcdef";

std::pair<std::int64_t, std::int64_t> divide_down(std::int64_t number, std::int64_t by) {
  const std::int64_t rest = number % by;
  return rest < 0 ? std::pair(number / by - 1, rest + by) : std::pair(number / by, rest);
}

// A date, a time or both, put together without allocating.
class TimeText {
 public:
  void add(std::string_view text) { size_ += text.copy(&bytes_[size_], text.size()); }

  // Returns the era, which comes last.
  std::string_view add_day(std::int64_t days) {
    // std::chrono ends at year 32767, but the calendar repeats itself every 400 years.
    constexpr std::int64_t kDaysInCycle = 146097;
    const auto [cycles, day] = divide_down(days, kDaysInCycle);
    const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{day}}};
    const std::int64_t year = static_cast<int>(date.year()) + cycles * 400;
    add_padded("", year > 0 ? year : 1 - year, 4);
    add_padded("-", static_cast<unsigned>(date.month()), 2);
    add_padded("-", static_cast<unsigned>(date.day()), 2);
    return year > 0 ? "" : " BC";
  }

  void add_time(std::int64_t count, TimeUnit unit) {
    const auto ticks = static_cast<std::int64_t>(unit);
    const std::int64_t minutes = std::abs(count / ticks / 60);
    add_padded(count < 0 ? "-" : "", minutes / 60, 2);
    add_padded(":", minutes % 60, 2);
    add_padded(":", std::abs(count / ticks % 60), 2);
    if (count % ticks == 0) return;
    // The point takes the place of the leading 1.
    char& point = bytes_[size_];
    add_padded("", ticks + std::abs(count % ticks), 0);
    point = '.';
    while (bytes_[size_ - 1] == '0') --size_;
  }

  [[nodiscard]] std::string text() const { return {bytes_.data(), size_}; }

 private:
  void add_padded(std::string_view before, std::uint64_t number, std::size_t width) {
    add(before);
    std::size_t digits = 1;
    for (std::uint64_t rest = number; rest >= 10; rest /= 10) ++digits;
    const std::size_t start = std::exchange(size_, size_ + std::max(digits, width));
    for (std::size_t place = size_; place-- > start; number /= 10) bytes_[place] = static_cast<char>('0' + number % 10);
  }

  std::array<char, 64> bytes_{};
  std::size_t size_ = 0;
};

}  // namespace

std::string spell_date(std::int64_t days) {
  TimeText text;
  text.add(text.add_day(days));
  return text.text();
}

std::string spell_time(std::int64_t count, TimeUnit unit) {
  TimeText text;
  text.add_time(count, unit);
  return text.text();
}

[[gnu::flatten]] std::string spell_timestamp(std::int64_t count, TimeUnit unit, bool utc) {
  const auto [days, time] = divide_down(count, kSecondsInDay * static_cast<std::int64_t>(unit));
  TimeText text;
  const std::string_view era = text.add_day(days);
  text.add(" ");
  text.add_time(time, unit);
  text.add(utc ? "+00" : "");
  text.add(era);
  return text.text();
}

std::string spell_decimal(std::string digits, int scale) {
  if (scale <= 0) return digits == "0" ? digits : digits.append(-scale, '0');
  const std::size_t sign = digits.starts_with('-') ? 1 : 0;
  const std::size_t width = sign + 1 + scale;
  digits.insert(sign, width - std::min(width, digits.size()), '0');
  return digits.insert(digits.size() - scale, ".");
}

std::string spell_integer(std::string bytes) {
  const bool negative = !bytes.empty() && static_cast<signed char>(bytes.front()) < 0;
  if (negative) {
    std::for_each(bytes.rbegin(), bytes.rend(), [carry = true](char& byte) mutable {
      byte = static_cast<char>(~byte + (carry ? 1 : 0));
      carry = carry && byte == 0;
    });
  }
  std::string digits;
  while (!bytes.erase(0, bytes.find_first_not_of('\0')).empty()) {
    unsigned rest = 0;
    for (char& byte : bytes) {
      rest = rest << 8U | static_cast<unsigned char>(byte);
      byte = static_cast<char>(rest / 10);
      rest %= 10;
    }
    digits += static_cast<char>('0' + rest);
  }
  if (negative) digits += '-';
  std::ranges::reverse(digits);
  return digits.empty() ? "0" : digits;
}

std::string spell_bytes(std::string_view bytes) {
  std::string text = "\\x";
  for (const unsigned char byte : bytes) text += {kHex[byte / kHex.size()], kHex[byte % kHex.size()]};
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  static constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  if (text.size() % 4 == 0 && text.ends_with('=')) text.remove_suffix(text.ends_with("==") ? 2 : 1);
  if (text.size() % 4 == 1) return std::nullopt;
  std::string bytes;
  unsigned bits = 0;
  unsigned count = 0;
  for (const char character : text) {
    const std::size_t digit = kDigits.find(character);
    if (digit == std::string_view::npos) return std::nullopt;
    bits = bits << 6U | digit;
    if ((count += 6) >= 8) bytes += static_cast<char>(bits >> (count -= 8));
  }
  return bytes;
}

std::string array_element(std::string_view text) {
  std::string quoted = "\"";
  for (const char byte : text) {
    if (byte == '"' || byte == '\\') quoted += '\\';
    quoted += byte;
  }
  return quoted + '"';
}

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  for (const unsigned char byte : text) {
    if (byte == '\n') {
      quoted += "\\n";
    } else if (byte < ' ') {
      quoted += {'\\', 'u', '0', '0', kHex[byte / kHex.size()], kHex[byte % kHex.size()]};
    } else {
      if (byte == '"' || byte == '\\') quoted += '\\';
      quoted += static_cast<char>(byte);
    }
  }
  return quoted + '"';
}

}  // namespace zipper::cli
