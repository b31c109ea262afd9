#pragma once

#include <exception>
#include <string>
#include <string_view>

#include "cli/text.h"

namespace zipper::cli {

// One line of what --json prints.
class JsonLine {
 public:
  // Empty text is null.
  JsonLine& text(std::string_view name, std::string_view value);
  JsonLine& list(std::string_view name, const Names& values);
  JsonLine& flag(std::string_view name, bool value) { return json(name, value ? "true" : "false"); }
  JsonLine& json(std::string_view name, std::string_view value);

  // Adds the members of a JSON object that has some.
  JsonLine& members(std::string_view object);

  [[nodiscard]] std::string written() const { return '{' + join(members_, ",") + '}'; }
  void print() const;

 private:
  Names members_;
};

// On standard error, or with `json` on standard output, where it then also names any `file`.
void print_error(const std::exception& error, bool json, const std::string& file = "");

// `place` is the file or folder that they are about, or empty.
void print_notes(const std::string& place, const Names& notes);

}  // namespace zipper::cli
