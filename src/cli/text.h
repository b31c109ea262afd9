#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace zipper::cli {

using Names = std::vector<std::string>;
using Cell = std::optional<std::string>;
using Row = std::vector<Cell>;

[[nodiscard]] std::string join(const Names& parts, std::string_view separator = ", ");

// "1 row", "2 rows".
[[nodiscard]] std::string counted(std::size_t count, const std::string& noun);

// Without surrounding spaces, no-break spaces and byte order marks.
[[nodiscard]] std::string_view trimmed(std::string_view text);

[[nodiscard]] inline bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

// Such as -2.5 or 1e3, but not inf or nan.
[[nodiscard]] bool is_plain_number(std::string_view text);

// The whole of `text`, if it is such a number.
[[nodiscard]] std::optional<std::int64_t> to_integer(std::string_view text);

// At most `bytes` long, and cut between characters.
[[nodiscard]] std::string_view clipped(std::string_view text, std::size_t bytes);

[[nodiscard]] std::string lower_case(const std::string& text);

// With control characters spelled out, so that a value can neither break a line nor steer the terminal.
[[nodiscard]] std::string printable(std::string_view text);

// A value as messages show it: in quotes, printable and short.
[[nodiscard]] std::string shown(std::string_view text);

// The same with its place in a file, unless `line` is 0.
[[nodiscard]] std::string shown_at(std::string_view text, std::size_t line, const std::string& column);

// A path as messages show it.
[[nodiscard]] std::string file_label(const std::string& path);

[[nodiscard]] bool is_utf8(std::string_view text);

// With a question mark for each byte that is not UTF-8, as a file's name may have.
[[nodiscard]] std::string as_utf8(std::string_view text);

// In terminal columns.
[[nodiscard]] std::size_t display_width(const std::string& text);

}  // namespace zipper::cli
