#include "cli/input/plain_line.h"

#include "cli/input/byte_search.h"
#include "cli/input_limits.h"

namespace zipper::cli {
namespace {

bool is_space(char byte) { return byte == ' ' || byte == '\t'; }

}  // namespace

std::size_t PlainLine::split(std::string_view text) {
  fields_.clear();
  unquoted_.clear();
  const char delimiter = delimiter_;
  const char* const end = text.data() + text.size();
  const char* next = text.data();
  while (true) {
    const char* const from = next;
    next = find_any(from, end, delimiter, '\n', '\r', '"', '\0');
    if (next != from) {
      if ((is_space(*from) || is_space(next[-1])) && !keeps_spaces_) return 0;
      fields_.emplace_back(from, next - from);
    } else if (next != end && *next == '"') {
      next = take_quoted(from + 1, end);
    } else {
      fields_.emplace_back();
    }
    if (next == end || fields_.size() > kMaxFields) return 0;
    if (*next != delimiter) break;
    ++next;
  }
  if (*next == '\r' && next + 1 != end) ++next;
  const bool is_empty = fields_.size() == 1 && fields_.front().data() == nullptr;
  return *next == '\n' && !is_empty ? next + 1 - text.data() : 0;
}

// Returns what follows the closing quote, or `end` if the line has none.
const char* PlainLine::take_quoted(const char* from, const char* end) {
  const std::size_t start = unquoted_.size();
  while (true) {
    const char* const quote = find_any(from, end, '"', '\n', '\r', '\0');
    if (end - quote < 2 || *quote != '"') return end;
    const bool is_doubled = quote[1] == '"';
    if (!is_doubled && unquoted_.size() == start) {
      fields_.emplace_back(from, quote - from);
      return quote + 1;
    }
    // With room for the rest of the text, it never moves the fields that it holds.
    if (unquoted_.empty()) unquoted_.reserve(end - from);
    unquoted_.append(from, quote - from + (is_doubled ? 1 : 0));
    if (!is_doubled) {
      fields_.emplace_back(unquoted_.data() + start, unquoted_.size() - start);
      return quote + 1;
    }
    from = quote + 2;
  }
}

}  // namespace zipper::cli
