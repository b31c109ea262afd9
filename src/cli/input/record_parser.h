#pragma once

#include <csv.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "cli/input/plain_line.h"

namespace zipper::cli {

// In all but CSV, quotes and spaces are plain text. The last two are those of formats/copy_text.h.
enum class Syntax { kCsv, kHive, kText, kSheet };

struct Dialect {
  char delimiter = ',';
  Syntax syntax = Syntax::kCsv;
  bool escapes = false;
  bool keep_spaces = false;

  [[nodiscard]] bool is_copy_text() const { return syntax == Syntax::kText || syntax == Syntax::kSheet; }
};

struct Record {
  std::size_t line = 0;  // Where it starts.
  std::vector<std::string> fields;
  std::vector<std::size_t> empty_texts;  // The places of the fields that are "", in rising order.
};

// Turns lines into records: plain ones by itself, and all others with libcsv.
class RecordParser {
 public:
  explicit RecordParser(const Dialect& dialect);
  RecordParser(const RecordParser&) = delete;
  RecordParser& operator=(const RecordParser&) = delete;
  ~RecordParser() { csv_free(&parser_); }

  // Each is true when it has completed a record. An empty line is none.
  bool feed(std::string_view line, std::size_t number);
  bool finish();

  Record& record() { return record_; }

 private:
  static void add_field(void* text, std::size_t size, void* self);
  static void end_record(int terminator, void* self);
  void start_record(std::size_t line);
  void take_plain_fields();
  void parse(std::string_view text, std::size_t number);

  Dialect dialect_;
  PlainLine plain_;
  csv_parser parser_{};
  Record record_;
  std::size_t bytes_ = 0;
  bool complete_ = true;
  bool field_continues_ = false;
};

}  // namespace zipper::cli
