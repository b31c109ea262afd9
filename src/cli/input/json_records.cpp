#include "cli/input/json_records.h"

#include <algorithm>
#include <utility>

#include "cli/errors.h"
#include "cli/input_limits.h"

namespace zipper::cli {
namespace {

constexpr std::string_view kByteOrderMark = "\ufeff";

Names steps_of(std::string_view pointer) {
  Names steps;
  if (!pointer.empty() && !pointer.starts_with('/')) steps.emplace_back();
  for (std::size_t index = 0; index < pointer.size(); ++index) {
    const std::string_view pair = pointer.substr(index, 2);
    if (pair.front() == '/') {
      steps.emplace_back();
    } else if (pair == "~0" || pair == "~1") {
      steps.back() += pointer[++index] == '0' ? '~' : '/';
    } else {
      steps.back() += pair.front();
    }
  }
  return steps;
}

// Finds the end of one value in the pieces of text that it is given.
class ValueEnd {
 public:
  // How much of `piece` belongs to the value.
  std::size_t scan(std::string_view piece) {
    for (std::size_t index = 0; index < piece.size(); ++index) {
      const char byte = piece[index];
      if (is_in_string_) {
        if (std::exchange(is_escaped_, false)) continue;
        is_escaped_ = byte == '\\';
        if (byte != '"') continue;
        is_in_string_ = false;
      } else if (byte == '"' || byte == '{' || byte == '[') {
        is_in_string_ = byte == '"';
        depth_ += is_in_string_ ? 0 : 1;
        continue;
      } else if (depth_ == 0) {
        found_ = byte == ',' || byte == '}' || byte == ']' || static_cast<unsigned char>(byte) <= ' ';
        if (found_) return index;
        continue;
      } else if (byte == '}' || byte == ']') {
        --depth_;
      }
      found_ = depth_ == 0;
      if (found_) return index + 1;
    }
    return piece.size();
  }

  [[nodiscard]] bool found() const { return found_; }
  [[nodiscard]] bool is_open() const { return is_in_string_ || depth_ > 0; }

 private:
  std::size_t depth_ = 0;
  bool is_in_string_ = false;
  bool is_escaped_ = false;
  bool found_ = false;
};

}  // namespace

JsonRecords::JsonRecords(LineReader& text, const std::string& pointer, std::size_t line)
    : text_(text), pointer_(pointer), steps_(steps_of(pointer)), line_(line) {}

std::string_view JsonRecords::next() {
  while (true) {
    if (is_in_array_) {
      if (take(',')) return take_record();
      if (!take(']')) refuse_syntax("a comma or ]");
      ascend();
    }
    peek();
    if (text_.buffered(line_).empty()) return {};
    if (steps_.empty() && peek() != '[') return take_record();
    descend();
    if (!take(']')) return take_record();
    ascend();
  }
}

void JsonRecords::descend() {
  const auto refuse = [&](const std::string& problem) {
    throw Refusal("--records " + printable(pointer_) + ": " + problem, sqlstate::kBadArgument);
  };
  for (const std::string& step : steps_) {
    closers_ += peek() == '{' ? '}' : ']';
    const bool found = take('{') ? find_member(step) : take('[') && find_element(step);
    if (!found) refuse("the document has no " + shown(step) + " there");
  }
  if (!take('[')) refuse("the value there is no array");
  is_in_array_ = true;
}

bool JsonRecords::find_member(const std::string& name) {
  if (take('}')) return false;
  do {
    if (take_name() == name) return true;
    take_value(nullptr);
  } while (take(','));
  expect('}');
  return false;
}

bool JsonRecords::find_element(const std::string& number) {
  std::int64_t before = to_integer(number).value_or(-1);
  for (; before > 0 && peek() != ']'; --before) {
    take_value(nullptr);
    if (!take(',')) return false;
  }
  return before == 0 && peek() != ']';
}

// The rest of the document is read too, as only its end shows that it is whole.
void JsonRecords::ascend() {
  is_in_array_ = false;
  for (; !closers_.empty(); closers_.pop_back()) {
    const std::string& step = steps_[closers_.size() - 1];
    while (take(',')) {
      if (closers_.back() == '}' && take_name() == step) throw Refusal(line_, shown(step) + " is named twice");
      take_value(nullptr);
    }
    expect(closers_.back());
  }
}

std::string JsonRecords::take_name() {
  if (peek() != '"') refuse_syntax("a member's name");
  std::string name = "[";
  take_value(&name);
  expect(':');
  return std::string(names_.parse(name + "]").items.front().text);
}

std::string_view JsonRecords::take_record() {
  peek();
  record_line_ = line_;
  record_.clear();
  take_value(&record_);
  return record_;
}

void JsonRecords::take_value(std::string* out) {
  if (const char first = peek();
      first == ',' || first == ']' || first == '}' || static_cast<unsigned char>(first) < ' ') {
    refuse_syntax("a value");
  }
  const std::size_t start = line_;
  for (ValueEnd end; !end.found();) {
    std::string_view piece = text_.buffered(line_);
    if (piece.empty() && end.is_open()) {
      throw Refusal(start, "this is not a whole JSON value: the file is cut off, or a quote or bracket is not closed");
    }
    if (piece.empty()) return;
    piece = piece.substr(0, end.scan(piece));
    if (out != nullptr && out->size() + piece.size() > kMaxRowBytes) {
      throw Refusal(
          start,
          row_too_long() + (is_in_array_ ? "" : "\nHINT:  If the rows are in an array within it, pass --records."),
          sqlstate::kPastLimit);
    }
    if (out != nullptr) *out += piece;
    line_ += std::ranges::count(piece, '\n');
    text_.consume(piece.size());
  }
}

// The next character that is no space, or NUL at the end.
char JsonRecords::peek() {
  for (std::string_view piece; !(piece = text_.buffered(line_)).empty();) {
    const std::size_t spaces = piece.starts_with(kByteOrderMark)
                                   ? kByteOrderMark.size()
                                   : std::min(piece.find_first_not_of(" \t\r\n"), piece.size());
    if (spaces == 0) return piece.front();
    line_ += std::ranges::count(piece.substr(0, spaces), '\n');
    text_.consume(spaces);
  }
  return '\0';
}

bool JsonRecords::take(char byte) {
  if (peek() != byte) return false;
  text_.consume(1);
  return true;
}

void JsonRecords::expect(char byte) {
  if (!take(byte)) refuse_syntax({byte});
}

void JsonRecords::refuse_syntax(const std::string& expected) {
  const std::string_view rest = text_.buffered(line_);
  if (rest.empty()) throw Refusal(line_, "the JSON document is cut off");
  throw Refusal(line_, "this is not JSON: " + shown(clipped(rest, 20)) + " stands in place of " + expected +
                           (rest.front() == '\0' ? "\nHINT:  If the file is UTF-16, pass --encoding UTF-16LE." : ""));
}

std::string pointer_step(std::string_view name) {
  std::string step = "/";
  for (const char byte : name) step += byte == '~' ? "~0" : byte == '/' ? "~1" : std::string{byte};
  return step;
}

}  // namespace zipper::cli
