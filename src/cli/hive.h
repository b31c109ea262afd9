#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace zipper::cli {

// Hive's text format, as a table with ESCAPED BY '\\' and serialization.escape.crlf reads and writes it. PostgreSQL's
// COPY reads the same, but writes escapes such as \t, which Hive would take for a plain t.

inline constexpr char kHiveDelimiter = '\001';
inline constexpr std::string_view kHiveNull = "\\N";

void append_escaped(std::string& out, std::string_view value, char delimiter);

// Refuses an escape that Hive does not write: the file was then written without any.
void unescape(std::string& field, char delimiter, std::size_t line);

}  // namespace zipper::cli
