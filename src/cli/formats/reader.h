#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/column.h"
#include "cli/options.h"
#include "cli/text.h"

namespace zipper::cli {

struct Value {
  enum class Form {
    kAbsent,     // The row does not mention the column.
    kUnchanged,  // The row says that the stored value stays.
    kNull,
    kUntyped,  // A field of delimited text.
    kString,
    kNumber,
    kBoolean,
    kNested,  // An array or an object, as JSON.
    kExact,   // In PostgreSQL's spelling for the column.
  };

  Form form = Form::kAbsent;
  std::string text;

  [[nodiscard]] bool has_text() const { return form > Form::kNull; }
};

struct FileColumn {
  std::string name;
  std::string type;       // In SQL's spelling, if the format has types.
  bool declared = false;  // zipper wrote the file, and the type is that of a table's column.
};

// What is known of a file's columns before it is read.
struct Expected {
  const Options& options;
  Names key;
  Names required;    // The key, and the columns that steer the load.
  Names known;       // Gives the file's names their spelling.
  Names positional;  // The columns of a file without a header.
  Names sequence;
  std::vector<Column> columns;  // The table's, if there is one yet.

  // A column that the table lacks is of the kind kOther.
  [[nodiscard]] const Column& column(const std::string& name) const {
    static const Column unknown;
    const Column* found = find_column(columns, name);
    return found != nullptr ? *found : unknown;
  }
};

// What the first and last lines of a delimited file show, for the checks that need the table.
struct FileEnds {
  std::string footer;       // Says so if the last row looks like one.
  std::string open_column;  // The last, if neither a line end nor a quote follows its value.
  Names skipped_header;     // The last line that --skip has left out, if the columns go by their places,
  Names placed_columns;     // and those columns.
};

// A file as named columns and a stream of rows.
class Reader {
 public:
  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader() = default;

  // Moves to the next row, and is false at the end.
  virtual bool next() = 0;

  // Says whether it takes a row, which has a text for each column. One without data is NULL.
  using RowTaker = std::function<bool(std::span<std::string_view>)>;
  // A quicker way than next(), for rows that the reader has nothing to say about. Offers the coming rows until one is
  // not taken, or is left to next(), as the last of a text always is. Returns how many were taken.
  virtual std::size_t offer_plain_rows(const RowTaker& /*take*/) { return 0; }

  // Whether the numbers of those rows were stored as numbers, so that a point is surely a decimal point.
  [[nodiscard]] virtual bool is_typed() const { return false; }

  // Whether each row names its own columns, so that any may add one.
  [[nodiscard]] virtual bool rows_name_columns() const { return false; }

  // Semicolons between fields are a sign of decimal commas.
  [[nodiscard]] virtual bool has_semicolons() const { return false; }

  [[nodiscard]] virtual std::size_t bytes_read() const = 0;

  // What the user should know of how the file was read.
  [[nodiscard]] virtual Names notes() const { return {}; }

  // Once it has been read.
  [[nodiscard]] virtual FileEnds ends() { return {}; }

  [[nodiscard]] const std::vector<FileColumn>& columns() const { return columns_; }

  // A value for each column. The caller may change them.
  [[nodiscard]] std::vector<Value>& row() { return row_; }

  // Where the row starts, or its number in a file without lines.
  [[nodiscard]] std::size_t line() const { return line_; }

  // Whether the row gives only the key that it closes.
  [[nodiscard]] bool is_bare_deletion() const { return bare_deletion_; }

  // Whether the load will find the row's key, or needs none.
  [[nodiscard]] bool may_lack_key() const { return may_lack_key_; }

  // Why the row is a bad one, if it is. Only with --max-rejected does a reader give such a row.
  [[nodiscard]] const std::string& fault() const { return fault_; }

 protected:
  void add_column(std::string name, std::string type = "") {
    columns_.push_back({std::move(name), std::move(type)});
    row_.emplace_back();
  }

  std::vector<FileColumn> columns_;
  std::vector<Value> row_;
  std::size_t line_ = 0;
  bool bare_deletion_ = false;
  bool may_lack_key_ = false;
  std::string fault_;
};

}  // namespace zipper::cli
