#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "cli/input/json.h"
#include "cli/input/line_reader.h"
#include "cli/text.h"

namespace zipper::cli {

// Cuts the records out of JSON documents of any size. simdjson needs a whole text in memory, so this finds where each
// record ends, by its brackets and quotes, and simdjson parses them one by one.
//
//   {"page": 1, "data": [ {"id": 1}, {"id": "]"} ], "next": null}      with the pointer /data
//   `---- descend() ----' `-next()-' `--next()-' `--- ascend() --'
//
// Without a pointer, a document is an array of records, or a record itself. Several documents may follow each other.
class JsonRecords {
 public:
  // `pointer` is in the notation of RFC 6901. `text` has been read up to the start of `line`.
  JsonRecords(LineReader& text, const std::string& pointer, std::size_t line);

  // Empty at the end. Valid until the next call.
  std::string_view next();

  // Where the record starts.
  [[nodiscard]] std::size_t line() const { return record_line_; }

 private:
  void descend();
  bool find_member(const std::string& name);
  bool find_element(const std::string& number);
  void ascend();
  std::string take_name();
  void take_value(std::string* out);
  std::string_view take_record();
  char peek();
  bool take(char byte);
  void expect(char byte);
  [[noreturn]] void refuse_syntax(const std::string& expected);

  LineReader& text_;
  std::string pointer_;
  Names steps_;
  std::string closers_;  // Of the objects and arrays around the records' own.
  bool is_in_array_ = false;
  std::string record_;
  std::size_t line_;
  std::size_t record_line_ = 0;
  JsonParser names_;
};

// A member's name as a step of a pointer, with its slash.
[[nodiscard]] std::string pointer_step(std::string_view name);

}  // namespace zipper::cli
