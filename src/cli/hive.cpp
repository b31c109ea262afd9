#include "cli/hive.h"

#include "cli/errors.h"
#include "cli/text.h"

namespace zipper::cli {

void append_escaped(std::string& out, std::string_view value, char delimiter) {
  for (const char byte : value) {
    if (byte == '\n') {
      out += "\\n";
    } else if (byte == '\r') {
      out += "\\r";
    } else {
      if (byte == '\\' || byte == delimiter) out += '\\';
      out += byte;
    }
  }
}

void unescape(std::string& field, char delimiter, std::size_t line) {
  if (field.find('\\') == std::string::npos) return;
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
    } else if (escaped == '\\' || escaped == delimiter) {
      value += escaped;
    } else {
      throw Refusal(line, "a backslash in " + shown(field) +
                              " escapes nothing\nHINT:  If the file's backslashes are text, pass --no-escapes.");
    }
  }
  field = std::move(value);
}

}  // namespace zipper::cli
