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

  // Returns the arguments of zipper_merge that name the source and its columns.
  NamedArguments copy(Database& database, Progress& progress);

  [[nodiscard]] std::size_t rows() const { return rows_; }

  // What the user should know of how the file was read.
  [[nodiscard]] Names notes() const;

 private:
  struct Field {
    std::size_t index;
    std::string name;
    ColumnKind kind;
    bool required;
  };

  [[nodiscard]] std::string named_column(const std::string& name, const std::string& flag) const;
  void append_row(Record& record, std::string& out);
  void append_value(const Field& field, std::string& value, std::size_t line, std::string& out);
  [[nodiscard]] bool is_null(const Field& field, const std::string& value) const;

  const Options& options_;
  const Table& table_;
  std::string name_;
  DataFile file_;
  std::vector<Field> fields_;
  DateOrder dates_;
  NumberStyle numbers_;
  std::size_t rows_ = 0;
};

}  // namespace zipper::cli
