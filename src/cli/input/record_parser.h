#pragma once

#include <csv.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace zipper::cli {

struct Dialect {
  char delimiter = ',';
  bool hive = false;  // Quotes and spaces are plain text.
  bool escapes = false;
  bool keep_spaces = false;
};

struct Record {
  std::size_t line = 0;  // Where it starts.
  std::vector<std::string> fields;
};

// Turns lines into records with libcsv.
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
  void parse(std::string_view text, std::size_t number);

  Dialect dialect_;
  csv_parser parser_{};
  Record record_;
  std::size_t bytes_ = 0;
  bool complete_ = true;
  bool field_continues_ = false;
};

}  // namespace zipper::cli
