#include "cli/output/json_line.h"

#include <algorithm>
#include <iostream>

#include "cli/errors.h"
#include "cli/spelling.h"

namespace zipper::cli {
namespace {

// Takes the end of `message` off, from `label` on.
std::string take_section(std::string& message, const std::string& label) {
  const std::size_t start = message.find('\n' + label + ':');
  if (start == std::string::npos) return "";
  std::string section(trimmed(std::string_view(message).substr(start + label.size() + 2)));
  message.erase(start);
  return section;
}

std::string sqlstate_of(const std::exception& error) {
  if (const auto* refusal = dynamic_cast<const Refusal*>(&error)) return refusal->sqlstate();
  if (dynamic_cast<const UsageError*>(&error) != nullptr) return sqlstate::kBadArgument;
  return dynamic_cast<const std::system_error*>(&error) != nullptr ? sqlstate::kInputOutput : sqlstate::kInternal;
}

}  // namespace

JsonLine& JsonLine::text(std::string_view name, std::string_view value) {
  return json(name, value.empty() ? "null" : json_string(as_utf8(value)));
}

JsonLine& JsonLine::list(std::string_view name, const Names& values) {
  Names quoted;
  for (const std::string& value : values) quoted.push_back(json_string(as_utf8(value)));
  return json(name, '[' + join(quoted, ",") + ']');
}

JsonLine& JsonLine::json(std::string_view name, std::string_view value) {
  members_.push_back((json_string(name) + ':').append(value));
  return *this;
}

JsonLine& JsonLine::members(std::string_view object) {
  members_.emplace_back(object.substr(1, object.size() - 2));
  return *this;
}

void JsonLine::print() const {
  std::string line = written();
  // A json column keeps its line breaks, which can only stand between its tokens.
  std::ranges::replace_if(
      line, [](char byte) { return byte == '\n' || byte == '\r'; }, ' ');
  std::cout << line << '\n';
}

void print_error(const std::exception& error, bool json, const std::string& file) {
  if (json) {
    std::string message = error.what();
    const std::string hint = take_section(message, "HINT");
    const std::string detail = take_section(message, "DETAIL");
    JsonLine line;
    if (!file.empty()) line.text("file", file);
    line.text("error", message).text("sqlstate", sqlstate_of(error)).text("detail", detail).text("hint", hint).print();
    if (std::cout.flush()) return;
  }
  std::cerr << "zipper: " << error.what() << '\n';
}

void print_notes(const std::string& place, const Names& notes) {
  for (const std::string& note : notes) {
    std::cerr << "zipper: " << place << (place.empty() ? "" : ": ") << "note: " << note << '\n';
  }
}

}  // namespace zipper::cli
