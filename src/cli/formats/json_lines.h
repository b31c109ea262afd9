#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "cli/formats/reader.h"
#include "cli/input/json.h"
#include "cli/input/line_reader.h"

namespace zipper::cli {

// `json` as a value of `column`.
void take_json(const Json& json, const Column& column, Value& value);

// A JSON object on each line, whose members are the row.
class JsonLines : public Reader {
 public:
  JsonLines(const Part& part, const Expected& expected);

  bool next() override;
  [[nodiscard]] bool rows_name_columns() const override { return true; }
  [[nodiscard]] std::size_t bytes_read() const override { return lines_.bytes_read(); }

 protected:
  // Fills the row, whose values are all absent, and is false if the line has none.
  virtual bool read_row(const Json& object);

  // The column of each of the object's members. Those that are new are added.
  const std::vector<std::size_t>& columns_of(const Json& object);

  // Adds it if it is new.
  std::size_t column_named(const std::string& name);

  const Expected& expected_;
  std::vector<const Column*> targets_;

 private:
  LineReader lines_;
  JsonParser parser_;
  std::map<std::string, std::size_t, std::less<>> column_by_name_;
  std::map<std::string, std::size_t, std::less<>> column_by_member_;
  // Of the last object. The next is most often like it.
  Names members_;
  std::vector<std::size_t> member_columns_;
  bool has_read_row_ = false;
};

}  // namespace zipper::cli
