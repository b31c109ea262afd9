#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/commands/kept_table.h"
#include "cli/commands/row_skipper.h"
#include "cli/formats/dataset_reader.h"
#include "cli/formats/value_style.h"
#include "cli/options.h"
#include "cli/output/progress.h"
#include "cli/server/database.h"

namespace zipper::cli {

[[nodiscard]] Progress progress_of(const Dataset& dataset, const Options& options);

// Thrown by a shortcut that cannot go on. The load then starts again without one, as it does if the merge says so.
[[noreturn]] void give_up_shortcut();

// Copies a dataset into a temporary table, which lasts until the end of the transaction. Its columns are text, so that
// the merge can name the key of a value that does not fit, or set the row aside.
class Staging {
 public:
  struct Field {
    Column column;  // The table's, or else one of the kind kOther.
    std::size_t index = 0;
    std::string type = "text";
    bool required = false;
    std::function<void(const Value&, std::size_t line)> observe{};
    std::function<void(Value&, std::size_t line)> convert{};
  };

  Staging(const Dataset& dataset, const Expected& expected);

  // In SQL's spelling.
  [[nodiscard]] const std::string& name() const { return name_; }

  // Null if the dataset has no such column, as far as it has been read. Valid until it is copied.
  Field* find(const std::string& column);

  // Stages a field's values once more, under another name. It makes `field` invalid.
  Field& repeat(const Field& field, const std::string& name);

  // Makes the table, empty, as it will be if the rows name every column that the target has.
  void create_for_rehearsal(Database& database);

  // Has the rows go into that table, whose columns nothing may then change.
  void use(KeptTable& kept);
  [[nodiscard]] bool is_kept() const { return kept_ != nullptr; }
  // The name of a table of its own, without schema and quotes.
  [[nodiscard]] const std::string& label() const { return label_; }

  // Whether all its columns are values of the table, staged as they are read. Only then can it take a shortcut.
  [[nodiscard]] bool is_simple() const;

  // Makes the table and fills it. With `skipping`, it leaves out the rows that the target holds.
  void copy(Database& database, Progress& progress, std::optional<RowSkipper::Request> skipping = std::nullopt);

  // In place of copy(): makes the table, and sends the rows straight to `merge`, which is a statement without a result.
  // `at_end` may still stop it.
  void send(Database& database, Progress& progress, const std::string& merge, const Names& parameters,
            const std::function<void()>& at_end);

  [[nodiscard]] const DatasetReader& reader() const { return reader_; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] ValueStyle& style() { return style_; }

  // What stands in the table for "keep the stored value". Empty if nothing does.
  [[nodiscard]] std::string unchanged_marker() const;
  // For rows that the server adds to the table.
  [[nodiscard]] const std::string& possible_marker() const { return marker_; }
  void use_marker() { marker_used_ = true; }

 private:
  std::size_t add_fields();
  [[nodiscard]] std::string definitions(const Names& further) const;
  [[nodiscard]] std::string copy_statement() const;
  void create(Database& database, const Names& further) const;
  void store_uncompressed(Database& database) const;
  void widen(Database& database);
  void begin_shortcut();
  bool append_and_advance(std::string& out, Progress& progress);
  bool take_plain_row(std::span<std::string_view> fields, std::string& out);
  void release_held_rows(std::string& out);
  void end_row(std::string& out, const std::string& fault) const;
  bool gather_values();
  void check_row_count() const;
  // False if the row has a fault.
  bool append_row(std::string& out);
  static void append_bad_value(const Field& field, const Value& value, std::string& out);
  void append_value(const Field& field, Value& value, std::string& out);

  const Expected& expected_;
  const Options& options_;
  std::string label_;
  std::string name_;
  KeptTable* kept_ = nullptr;
  DatasetReader reader_;
  ValueStyle style_;
  std::vector<Field> fields_;
  std::size_t columns_seen_ = 0;
  std::size_t rows_ = 0;
  bool has_values_ = false;
  std::string marker_;
  bool marker_used_ = false;

  // For a shortcut: the form of each field, and its value in the row at hand.
  std::vector<core::ValueForm> forms_;
  std::vector<std::string_view> values_;
  std::unique_ptr<RowSkipper> skipper_;
  bool sends_ = false;
};

}  // namespace zipper::cli
