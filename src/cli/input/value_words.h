// Reads the usual spelling of a value into its form of core/value_forms.h. What is accepted here, the server reads as
// the same value under all its settings, and ValueStyle has no objection to. All else is left to those two.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/row_digest.h"
#include "core/value_forms.h"

namespace zipper::cli {

// For a type in SQL's spelling whose values are words. Any other is of the form kText.
[[nodiscard]] core::ValueForm word_form_of(const std::string& type);

// An instant without an offset is in `zone`, and is not read near a change of the clocks or without a zone.
[[nodiscard]] bool read_word(std::string_view text, core::ValueForm form, std::span<const core::ZoneSpan> zone,
                             std::uint64_t& word);

// 9.50 as 9.5, and 9.0 as 9.
[[nodiscard]] inline std::string_view without_spare_zeros(std::string_view number) {
  if (!number.ends_with('0') || number.find('.') == std::string_view::npos) return number;
  const std::size_t last = number.find_last_not_of('0');
  return number.substr(0, number[last] == '.' && number.find('.') == last ? last : last + 1);
}

using Uuid = std::array<char, 16>;
[[nodiscard]] std::optional<Uuid> read_uuid(std::string_view text);

}  // namespace zipper::cli
