#pragma once

// An .xlsx cell holds a date as a number of days, and only the cell's format shows that it is one.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace zipper::cli {

enum class NumberFormat : std::uint8_t { kPlain, kDate, kTimestamp, kTime, kDuration };

enum class DateSystem {
  k1900,  // Excel's. Day 1 is 1900-01-01, and it counts a 29 February in that year.
  k1899,  // LibreOffice's. It counts no such day, and agrees with Excel from March 1900 on.
  k1904,
};

[[nodiscard]] NumberFormat built_in_format(std::size_t id);

// Of a code such as dd/mm/yyyy or #,##0.00 "days".
[[nodiscard]] NumberFormat format_of_code(std::string_view code);

// To the millisecond, as the number holds no more. Nothing if it is too large for a date.
[[nodiscard]] std::optional<std::string> spell_serial(double days, NumberFormat format, DateSystem system);

}  // namespace zipper::cli
