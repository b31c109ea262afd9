#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/formats/reader.h"
#include "cli/input/json.h"
#include "cli/input/json_records.h"
#include "cli/input/line_reader.h"

namespace zipper::cli {

// `json` as a value of `column`.
void take_json(const Json& json, const Column& column, Value& value);

// JSON objects, whose members are the row: one on each line, or those of documents such as an array.
class JsonLines : public Reader {
 public:
  enum class Framing { kLines, kDocuments };

  JsonLines(const Part& part, const Expected& expected, Framing framing = Framing::kLines);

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
  std::string_view next_text();
  void refuse_other_shapes(const Json& object) const;

  LineReader lines_;
  std::optional<JsonRecords> records_;
  JsonParser parser_;
  std::map<std::string, std::size_t, std::less<>> column_by_name_;
  std::map<std::string, std::size_t, std::less<>> column_by_member_;
  // Of the last object. The next is most often like it.
  Names members_;
  std::vector<std::size_t> member_columns_;
  bool has_read_row_ = false;
};

}  // namespace zipper::cli
