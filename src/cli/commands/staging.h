#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/input/data_file.h"
#include "cli/input/date_order.h"
#include "cli/input/number_style.h"
#include "cli/options.h"
#include "cli/output/progress.h"
#include "cli/server/table.h"

namespace zipper::cli {

// Copies a file into a temporary table of text columns, which lasts until the end of the transaction.
class Staging {
 public:
  Staging(const std::string& path, const Options& options, const Table& table);

  // Makes the table, empty. Returns the arguments of zipper_merge that name it and its columns.
  NamedArguments create(Database& database) const;

  void copy(Database& database, Progress& progress);

  [[nodiscard]] const Names& columns() const { return file_.layout().columns; }
  [[nodiscard]] std::size_t rows() const { return rows_; }

  // What the user should know of how the file was read.
  [[nodiscard]] Names notes() const;

 private:
  struct Field {
    std::size_t index;
    std::string name;
    ColumnKind kind;
    bool required;
    bool orders = false;  // A sequence whose type only its values tell.
  };

  [[nodiscard]] std::string named_column(const std::string& name, const std::string& flag) const;
  void add_sequence_field();
  void type_sequence(Database& database) const;
  void append_row(Record& record, std::string& out);
  void append_value(const Field& field, std::string& value, std::size_t line, std::string& out);
  [[nodiscard]] bool is_null(const Field& field, const std::string& value) const;

  const Options& options_;
  const Table& table_;
  std::string name_;
  DataFile file_;
  std::vector<Field> fields_;
  std::string sequence_column_;
  bool sequence_has_times_ = false;
  DateOrder dates_;
  NumberStyle numbers_;
  std::size_t rows_ = 0;
};

}  // namespace zipper::cli
