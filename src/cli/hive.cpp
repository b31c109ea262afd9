#include "cli/hive.h"

#include <algorithm>

#include "cli/errors.h"
#include "cli/input/byte_search.h"
#include "cli/spelling.h"
#include "cli/text.h"

namespace zipper::cli {
namespace {

// What separates the elements of an array, at each of PostgreSQL's six levels.
constexpr std::string_view kArraySeparators = "\002\003\004\005\006\007";

// Hive takes the separators of nested values from the control characters that text seldom has.
bool is_separator(char byte) {
  return byte > 0 && byte < ' ' && std::string_view("\t\n\f\r\033").find(byte) == std::string_view::npos;
}

std::string unescaped(std::string field, const Dialect& dialect, std::size_t line) {
  if (!dialect.escapes || field.find('\\') == std::string::npos) return field;
  std::string value;
  for (std::size_t index = 0; index < field.size(); ++index) {
    if (field[index] != '\\') {
      value += field[index];
      continue;
    }
    const char escaped = field[++index];
    if (escaped == 'n') {
      value += '\n';
    } else if (escaped == 'r') {
      value += '\r';
    } else if (escaped == '\\' || escaped == dialect.delimiter || is_separator(escaped)) {
      value += escaped;
    } else {
      throw Refusal(line, "a backslash in " + shown(field) +
                              " escapes nothing\nHINT:  If the file's backslashes are text, pass --no-escapes.");
    }
  }
  return value;
}

std::string scalar(std::string field, const Column& column, const Dialect& dialect, std::size_t line) {
  field = unescaped(std::move(field), dialect, line);
  if (column.kind != ColumnKind::kBinary || field.starts_with("\\x")) return field;
  // Hive too takes what is not base64 as the bytes themselves.
  return spell_bytes(from_base64(field).value_or(field));
}

// The size of `text` if it has none of `separators`.
std::size_t find_unescaped(std::string_view text, std::string_view separators, const Dialect& dialect) {
  std::size_t index = 0;
  while (index < text.size() && separators.find(text[index]) == std::string_view::npos) {
    index += dialect.escapes && text[index] == '\\' ? 2 : 1;
  }
  return std::min(index, text.size());
}

// `separators` has one for each dimension.
std::string array(std::string_view text, std::string_view separators, const Column& column, const Dialect& dialect,
                  std::size_t line) {
  if (text == kHiveNull) return "NULL";
  if (separators.empty()) return array_element(scalar(std::string(text), column, dialect, line));
  std::string out = "{";
  for (bool more = !text.empty(); more;) {
    const std::size_t end = find_unescaped(text, separators.substr(0, 1), dialect);
    out += array(text.substr(0, end), separators.substr(1), column, dialect, line);
    more = end < text.size();
    if (more) {
      out += ',';
      text.remove_prefix(end + 1);
    }
  }
  return out + '}';
}

// Whether its braces and quotes stand where PostgreSQL's spelling of an array allows them.
bool is_array_literal(std::string_view text) {
  std::size_t depth = 0;
  char last = ',';  // Of the characters that are no spaces.
  for (std::size_t index = 0; index < text.size(); ++index) {
    const char byte = text[index];
    const bool at_start = last == ',' || last == '{';
    if (byte == ' ') continue;
    if ((depth == 0 && index > 0) || ((byte == '{' || byte == '"') && !at_start)) return false;
    if ((last == '"' || last == '}') && byte != ',' && byte != '}') return false;
    if (byte == '"') {
      for (++index; index < text.size() && text[index] != '"';) index += text[index] == '\\' ? 2 : 1;
    }
    if (byte == '{') ++depth;
    if (byte == '}') --depth;
    last = byte;
  }
  return depth == 0;
}

// Whether `text` is PostgreSQL's array, and not Hive's of one element that has braces, such as {"a":1}. An export
// writes {"x"} for an array of one text, which leaves {x} to Hive.
bool is_exported_array(std::string_view text, const Column& column) {
  if (text.starts_with('[') && text.find("]={") != std::string_view::npos) text.remove_prefix(text.find("]={") + 2);
  if (!text.starts_with('{')) return false;
  if (column.kind != ColumnKind::kText && column.kind != ColumnKind::kJson) return true;
  if (text.find_first_of("\",{}", 1) == text.size() - 1)
    return column.kind == ColumnKind::kJson || text == "{}" || text == "{NULL}";
  return is_array_literal(text);
}

}  // namespace

void append_escaped(std::string& out, std::string_view value, char delimiter) {
  while (true) {
    const std::size_t plain =
        find_any(value.data(), value.data() + value.size(), '\n', '\r', '\\', delimiter) - value.data();
    out.append(value.data(), plain);
    if (plain == value.size()) return;
    const char byte = value[plain];
    out += '\\';
    out += byte == '\n' ? 'n' : byte == '\r' ? 'r' : byte;
    value.remove_prefix(plain + 1);
  }
}

std::string from_hive(std::string field, const Column& column, const Dialect& dialect, std::size_t line) {
  if (!column.array) return scalar(std::move(field), column, dialect, line);
  // An export has arrays as PostgreSQL spells them.
  if (field.ends_with('}') && find_unescaped(field, kArraySeparators, dialect) == field.size()) {
    if (std::string text = unescaped(field, dialect, line); is_exported_array(text, column)) return text;
  }
  std::size_t dimensions = kArraySeparators.size();
  while (dimensions > 1 && find_unescaped(field, kArraySeparators.substr(dimensions - 1, 1), dialect) == field.size()) {
    --dimensions;
  }
  return array(field, kArraySeparators.substr(0, dimensions), column, dialect, line);
}

}  // namespace zipper::cli
