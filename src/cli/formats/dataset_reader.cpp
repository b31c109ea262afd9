#include "cli/formats/dataset_reader.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "cli/formats/formats.h"
#include "cli/input/byte_reader.h"
#include "cli/input/file_dates.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

constexpr std::size_t kMaxNotes = 20;

// Hive and Spark write such a part for a task that had no rows.
bool is_empty(const Part& part) {
  std::array<char, 1> byte{};
  return ByteReader(part).read(byte) == 0;
}

// Where there is no table yet, a partition becomes a column unless it only dates the load.
bool is_wanted(const std::string& name, const Cell& value, const Expected& expected) {
  if (contains(expected.known, name) || contains(expected.required, name)) return true;
  return expected.columns.empty() && !looks_dated(value.value_or("")) &&
         !contains({"year", "month", "day"}, lower_case(name));
}

}  // namespace

DatasetReader::DatasetReader(const Dataset& dataset, Expected expected)
    : dataset_(dataset), expected_(std::move(expected)) {
  if (!open_next_part()) throw Refusal("every file in the folder is empty", sqlstate::kNoData);
  if (!rows_name_columns_) return;
  read_ahead_ = advance();
}

bool DatasetReader::next() { return read_ahead_ ? *std::exchange(read_ahead_, std::nullopt) : advance(); }

std::size_t DatasetReader::offer_plain_rows(const RowTaker& take) {
  const bool has_own_columns = part_ && mapping_.size() == columns_.size() && std::ranges::is_sorted(mapping_);
  return has_own_columns && partitions_.empty() ? part_->offer_plain_rows(take) : 0;
}

bool DatasetReader::advance() {
  while (part_) {
    try {
      if (part_->next()) break;
      map_new_columns();
    } catch (const Refusal& refusal) {
      throw located(refusal);
    }
    close_part();
    open_next_part();
  }
  if (!part_) return false;
  map_new_columns();
  for (Value& value : row_) value.form = Value::Form::kAbsent;
  std::vector<Value>& values = part_->row();
  for (std::size_t column = 0; column < values.size(); ++column) {
    Value& value = row_[mapping_[column]];
    value.form = values[column].form;
    value.text.swap(values[column].text);
  }
  for (const auto& [column, cell] : partitions_) {
    if (row_[column].form != Value::Form::kAbsent) continue;
    row_[column] = {cell ? Value::Form::kUntyped : Value::Form::kNull, cell.value_or("")};
  }
  line_ = part_->line();
  bare_deletion_ = part_->is_bare_deletion();
  may_lack_key_ = part_->may_lack_key();
  fault_ = part_->fault();
  if (!fault_.empty() && !part_label().empty()) fault_.insert(0, part_label() + ": ");
  return true;
}

bool DatasetReader::open_next_part() {
  while (parts_opened_ < dataset_.parts.size()) {
    const Part& part = dataset_.parts[parts_opened_++];
    try {
      if (dataset_.parts.size() > 1 && is_empty(part)) continue;
      open(part);
      return true;
    } catch (const Refusal& refusal) {
      throw located(refusal);
    }
  }
  return false;
}

void DatasetReader::open(const Part& part) {
  Expected& expected = part_expected_.emplace(expected_);
  // The first part gives the spelling of what the table lacks.
  for (const std::string& name : names()) {
    if (!contains(expected.known, name)) expected.known.push_back(name);
  }
  std::vector<std::pair<std::string, Cell>> partitions;
  for (const auto& [given, value] : part.partitions) {
    const std::string name =
        header_names(header_names({given}, expected_.required, expected_.options.input.renames), expected.known)
            .front();
    if (name.empty() || !is_wanted(name, value, expected_)) continue;
    partitions.emplace_back(name, value);
    std::erase(expected.key, name);
    std::erase(expected.positional, name);
  }
  part_ = open_reader(part, expected);
  rows_name_columns_ = rows_name_columns_ || part_->rows_name_columns();
  has_semicolons_ = has_semicolons_ || part_->has_semicolons();
  map_new_columns();
  for (const auto& [name, value] : partitions) partitions_[column_named(name)] = value;
  if (!part_->rows_name_columns()) check_same_columns();
}

void DatasetReader::close_part() {
  for (const std::string& note : part_->notes()) {
    if (noted_.size() == kMaxNotes || contains(noted_, note)) continue;
    noted_.push_back(note);
    notes_.push_back(part_label().empty() ? note : part_label() + ": " + note);
  }
  if (FileEnds ends = part_->ends();
      !ends.footer.empty() || !ends.open_column.empty() || !ends.skipped_header.empty()) {
    PartEnd& end = part_ends_.emplace_back(PartEnd{std::move(ends), part_label(), line_, {}});
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      if (row_[column].has_text()) end.row[columns_[column].name] = row_[column].text;
    }
  }
  bytes_done_ += part_->bytes_read();
  part_.reset();
  mapping_.clear();
  partitions_.clear();
}

void DatasetReader::map_new_columns() {
  const std::vector<FileColumn>& own = part_->columns();
  while (mapping_.size() < own.size()) {
    const FileColumn& column = own[mapping_.size()];
    mapping_.push_back(column_named(column.name, column.type));
    if (column.declared) columns_[mapping_.back()].declared = true;
  }
}

// A part that lacks a column would set it to NULL for its keys.
void DatasetReader::check_same_columns() {
  const MergeOptions& merge = expected_.options.merge;
  Names own;
  for (std::size_t column = 0; column < columns_.size(); ++column) {
    const std::string& name = columns_[column].name;
    const bool skipped = merge.extra_columns == "skip" && !contains(expected_.known, name);
    if (!skipped && (partitions_.contains(column) || std::ranges::count(mapping_, column) > 0)) own.push_back(name);
  }
  if (first_columns_.empty()) first_columns_ = own;
  if (own == first_columns_ || merge.may_lack_columns() || expected_.columns.empty()) return;
  const auto [here, there] = std::ranges::mismatch(own, first_columns_);
  const bool lacks = there != first_columns_.end();
  throw Refusal("this part " + std::string(lacks ? "lacks" : "has") + " the column " + shown(lacks ? *there : *here) +
                    ", unlike the first\nHINT:  For the parts that lack it, pass --missing-columns null or --partial.",
                sqlstate::kNoColumn);
}

std::size_t DatasetReader::column_named(const std::string& name, const std::string& type) {
  const auto [entry, is_new] = column_by_name_.emplace(name, columns_.size());
  if (is_new) add_column(name, type);
  return entry->second;
}

void DatasetReader::add_absent(const Names& names) {
  for (const std::string& name : names) column_named(name);
}

Names DatasetReader::names() const {
  Names names;
  for (const FileColumn& column : columns_) names.push_back(column.name);
  return names;
}

std::string DatasetReader::part_label() const {
  const std::filesystem::path path = dataset_.parts[parts_opened_ - 1].path;
  return path == dataset_.path ? "" : file_label(path.lexically_proximate(dataset_.path));
}

Refusal DatasetReader::located(const Refusal& refusal) const {
  return part_label().empty() ? refusal : refusal.in(part_label());
}

}  // namespace zipper::cli
