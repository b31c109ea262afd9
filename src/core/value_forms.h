// The forms in which the command and the server exchange a file's values without their text. Words are little-endian.
#pragma once

#include <bit>
#include <cstdint>
#include <optional>

namespace zipper::core {

inline constexpr bool kHasValueForms = std::endian::native == std::endian::little;

enum class ValueForm : std::uint8_t {
  kUnread,  // The merge takes nothing from the column.
  kText,    // The value's own bytes.
  kOutput,  // The text that its type prints.
  kUuid,    // 16 bytes.
  // Each of the others is one word.
  kBoolean,
  kInteger,
  kDecimal,
  kReal,       // The bits of the double that equals it.
  kDouble,     // Its bits.
  kDate,       // Days since 2000.
  kTimestamp,  // Microseconds since 2000.
  kInstant,    // The same, in UTC.
};

constexpr bool is_word(ValueForm form) { return form >= ValueForm::kBoolean; }

// The number digits / 10^scale.
struct Decimal {
  static constexpr int kMaxDigits = 17;
  static constexpr std::int64_t kLimit = 100'000'000'000'000'000;
  static constexpr int kScaleBits = 5;

  std::int64_t digits;
  int scale;

  // Equal numbers have one such form: 9.50 becomes 9.5.
  constexpr Decimal shortened() const {
    Decimal result = *this;
    for (; result.scale > 0 && result.digits % 10 == 0; --result.scale) result.digits /= 10;
    return result;
  }
  constexpr std::optional<std::uint64_t> to_word() const {
    if (digits <= -kLimit || digits >= kLimit || scale >= 1 << kScaleBits) return std::nullopt;
    return static_cast<std::uint64_t>(digits) << kScaleBits | static_cast<std::uint64_t>(scale);
  }
  static constexpr Decimal from_word(std::uint64_t word) {
    return {static_cast<std::int64_t>(word) >> kScaleBits, static_cast<int>(word % (1 << kScaleBits))};
  }
};

// A first load sends its rows as COPY messages of whole rows. Each value is a tag, and then what that says.
enum class ValueTag : std::uint8_t {
  kNull,
  kWord,  // In the form of the column's type.
  kText,  // Four bytes of length, and the text in UTF-8, for the type to read.
};

}  // namespace zipper::core
