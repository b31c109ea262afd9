#pragma once

// How Parquet's and ORC's values are both written. Each appends to `out`, and says what kind of value that is.

#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>
#include <string>
#include <string_view>

#include "cli/arrow/protocol.h"
#include "cli/input_limits.h"
#include "cli/spelling.h"

namespace zipper::cli {

template <typename Number, typename... Format>
arrow_protocol::Tag append_number(Number number, std::string& out, Format... format) {
  std::array<char, 48> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number, format...).ptr);
  return arrow_protocol::Tag::kNumber;
}

inline arrow_protocol::Tag append(std::string_view text, arrow_protocol::Tag tag, std::string& out) {
  out += text;
  return tag;
}

// The shortest that reads back the same. A whole number has no exponent, so that an integer column takes it.
template <typename Number>
arrow_protocol::Tag append_float(Number number, std::string& out) {
  if (std::isnan(number)) return append("NaN", arrow_protocol::Tag::kExact, out);
  if (std::isinf(number)) return append(number > 0 ? "Infinity" : "-Infinity", arrow_protocol::Tag::kExact, out);
  const bool plain = std::abs(number) >= 1e-4 && std::abs(number) < 1e19;
  return plain ? append_number(number, out, std::chars_format::fixed) : append_number(number, out);
}

// The value that `append_value` gives, as a part of JSON.
template <typename AppendValue>
void append_as_json(AppendValue append_value, std::string& out) {
  using arrow_protocol::Tag;
  std::string text;
  const Tag tag = append_value(text);
  if (tag == Tag::kNull) {
    out += "null";
  } else if (tag == Tag::kNumber || tag == Tag::kBoolean || tag == Tag::kNested) {
    out += text;
  } else {
    out += json_string(tag == Tag::kBytes ? spell_bytes(text) : text);
  }
  if (out.size() > 2 * kMaxRowBytes) throw std::runtime_error(row_too_long());
}

// The same as the name of an object's member, with its colon.
template <typename AppendValue>
void append_as_name(AppendValue append_value, std::string& out) {
  std::string name;
  if (append_value(name) == arrow_protocol::Tag::kBytes) name = spell_bytes(name);
  out += json_string(name) + ':';
}

}  // namespace zipper::cli
