#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/errors.h"
#include "cli/formats/reader.h"
#include "cli/input/folders.h"

namespace zipper::cli {

// The parts of a dataset as one stream of rows, with the columns of all, and those of their partitions.
class DatasetReader : public Reader {
 public:
  // Reads as far as it must to know the first columns. `dataset` must outlive it.
  DatasetReader(const Dataset& dataset, Expected expected);

  bool next() override;
  std::size_t offer_plain_rows(const RowTaker& take) override;
  [[nodiscard]] bool is_typed() const override { return part_ && part_->is_typed(); }
  [[nodiscard]] bool rows_name_columns() const override { return rows_name_columns_; }
  [[nodiscard]] bool has_semicolons() const override { return has_semicolons_; }
  [[nodiscard]] std::size_t bytes_read() const override { return bytes_done_ + (part_ ? part_->bytes_read() : 0); }
  [[nodiscard]] Names notes() const override { return notes_; }

  [[nodiscard]] Names names() const;

  // Of each part that has been read, and whose ends show anything.
  struct PartEnd {
    FileEnds ends;
    std::string label;
    std::size_t line = 0;
    std::map<std::string, std::string> row;  // The last, as the caller left it, without its NULLs.
  };
  [[nodiscard]] const std::vector<PartEnd>& part_ends() const { return part_ends_; }

  // Adds those that it lacks. No row has them.
  void add_absent(const Names& names);

  // With the name of the part that is being read, if it is one of a folder's.
  [[nodiscard]] Refusal located(const Refusal& refusal) const;

 private:
  bool open_next_part();
  void open(const Part& part);
  void close_part();
  bool advance();
  void map_new_columns();
  void check_same_columns();
  std::size_t column_named(const std::string& name, const std::string& type = "");
  [[nodiscard]] std::string part_label() const;

  const Dataset& dataset_;
  const Expected expected_;
  std::size_t parts_opened_ = 0;
  std::optional<Expected> part_expected_;
  std::unique_ptr<Reader> part_;
  std::map<std::string, std::size_t> column_by_name_;
  std::vector<std::size_t> mapping_;  // From the part's columns.
  std::map<std::size_t, Cell> partitions_;
  Names first_columns_;
  std::optional<bool> read_ahead_;
  bool rows_name_columns_ = false;
  bool has_semicolons_ = false;
  std::size_t bytes_done_ = 0;
  Names notes_;
  Names noted_;
  std::vector<PartEnd> part_ends_;
};

}  // namespace zipper::cli
