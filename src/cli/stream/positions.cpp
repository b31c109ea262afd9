#include "cli/stream/positions.h"

#include <array>
#include <cinttypes>
#include <cstdio>
#include <ctime>

namespace zipper::cli {
namespace {

constexpr std::int64_t kUnixTimeOf2000 = 946'684'800;
constexpr int kHalfBits = 32;
constexpr int kHexadecimal = 16;

}  // namespace

Lsn read_lsn(const std::string& text) {
  return std::stoull(text, nullptr, kHexadecimal) << kHalfBits |
         std::stoull(text.substr(text.find('/') + 1), nullptr, kHexadecimal);
}

std::string lsn_text(Lsn lsn) {
  std::array<char, sizeof "FFFFFFFF/FFFFFFFF"> text{};
  static_cast<void>(std::snprintf(text.data(), text.size(), "%" PRIX32 "/%" PRIX32,
                                  static_cast<std::uint32_t>(lsn >> kHalfBits), static_cast<std::uint32_t>(lsn)));
  return text.data();
}

std::string instant_sql(const std::string& expression) {
  return "((extract(epoch FROM " + expression + ") - " + std::to_string(kUnixTimeOf2000) + ") * 1000000)::bigint";
}

Instant read_instant(const std::string& text) { return std::stoll(text); }

std::string instant_text(Instant instant) {
  const std::int64_t fraction = (instant % kSecond + kSecond) % kSecond;
  const std::time_t seconds = (instant - fraction) / kSecond + kUnixTimeOf2000;
  std::tm fields{};
  gmtime_r(&seconds, &fields);
  std::array<char, sizeof "-2147483648-12-31 23:59:59"> text{};
  static_cast<void>(std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M:%S", &fields));
  return text.data() + ('.' + std::to_string(kSecond + fraction).substr(1)) + "+00";
}

}  // namespace zipper::cli
