// Turns a row of a merge's source into one in the tracked table's layout and types.
#pragma once

#include "merge/cast.h"
#include "merge/mapping.h"

namespace zipper {

struct SourceRow {
  // Only the key and the table's sequence columns, if the row is a deletion.
  Row row;
  // The load's time, unless there is a date column.
  Time at;
  // The date column's own time, where it is finer than the table's grain.
  NullableDatum instant{0, true};
  bool deleted = false;
  // One for each of options.sequence_columns.
  std::span<const NullableDatum> sequences{};
  // The names of the columns that held the unchanged_marker, as text[].
  NullableDatum kept{0, true};
  // What a deleted_column of a time type holds, in Converter::deleted_at_type(), and as a time of the table.
  NullableDatum deleted_at{0, true};
  Time ends_at = kNever;
  // What end_column says.
  Time until = kNever;
  // Where rows may be rejected: the row as it was read, as a record.
  NullableDatum raw{0, true};
  // It was rejected. It then has only a key and, if that could be read, a time other than kNever.
  bool rejected = false;
  // It grows from each row of the source to the next.
  int64 position = 0;
};

class Converter {
 public:
  // `at` is the time of rows without a date column; with one and options.at, the only time that loads.
  Converter(const Table& table, const MergeOptions& options, Relation source, Time at);

  const Mapping& mapping() const { return mapping_; }
  // The columns that a source row must come with.
  TupleDesc descriptor() const { return descriptor_; }
  // Whether rows of one time may differ in their instant.
  bool has_finer_dates() const { return instant_.position != kNoColumn; }
  Oid date_type() const { return type_of(date_); }
  std::span<const Oid> sequence_types() const { return sequence_types_; }
  // InvalidOid unless the deleted_column holds times.
  Oid deleted_at_type() const { return deleted_at_type_; }

  // Where a column of the source is among those of descriptor().
  int position_of(int column) const {
    return static_cast<int>(std::ranges::find(selected_, column) - selected_.begin());
  }
  // Whether the date column is of a time type, and the sequence columns are taken as they are.
  bool has_typed_controls() const;
  // For such a date column. It raises no error, and gives kNever for a value that a cast might refuse.
  Time time_in(Datum date) const;

  // Tells whether the row is one of those that load. The result lasts until the next call.
  bool convert(Row from, int64 position = 0);
  const SourceRow& result() const { return current_; }
  // After an error in convert(): puts the column and the key into its message, if it has neither.
  void explain(ErrorData& error, Row from);
  // As much as can be read of a row that convert() refuses.
  Row key_of(Row from);
  std::optional<Time> time_of(Row from) { return read_date(from) ? std::optional(current_.at) : std::nullopt; }

 private:
  struct Input {
    int position = kNoColumn;
    int to = kNoColumn;
    Cast cast{};
  };
  // Recognises some values of a column by their text.
  struct Sign {
    Input as_text{};
    Vector<Datum> texts{};
  };

  void select_columns(TupleDesc source);
  Input input(int column, Oid type, int32 modifier, int to = kNoColumn);
  Input time_input(int column);
  Oid type_of(const Input& input) const { return getBaseType(TupleDescAttr(descriptor_, input.position)->atttypid); }
  Oid type_in_table(int column) const;
  Sign sign(int column, std::span<const char* const> values);
  void plan_date();
  void plan_deletion();
  void plan_markers();

  NullableDatum read(const Input& input, Row from) {
    if (!input.cast.is_needed()) return from.get(input.position);
    casting_ = &input;
    const NullableDatum value = input.cast.apply(from.get(input.position));
    casting_ = nullptr;
    return value;
  }
  bool shows(const Sign& sign, Row from);
  bool read_date(Row from);
  void read_end(Row from);
  void read_deletion(Row from);
  void read_open_values(Row from);
  const char* describe_key(Row from) const;
  [[noreturn]] void refuse_null(const char* role, const Input& input, Row from) const;

  const Table& table_;
  const MergeOptions& options_;
  Time at_;
  const char* source_name_;
  Mapping mapping_;
  ExprContext* cast_context_ = CreateStandaloneExprContext();
  Vector<int> selected_;
  TupleDesc descriptor_ = nullptr;

  Vector<Input> keys_;
  Vector<Input> ranks_;  // the table's sequence columns
  Vector<Input> data_;
  Vector<Sign> markers_;  // none, or one for each of data_
  Vector<Oid> null_domains_;
  Input date_;
  bool has_dates_by_day_ = false;
  Input instant_;
  Input end_;
  Input fault_;
  Input deleted_;
  Sign deleted_values_;
  Input deleted_time_;
  Oid deleted_at_type_ = InvalidOid;
  Vector<Input> sequences_;
  Vector<Oid> sequence_types_;
  Vector<NullableDatum> sequence_values_;

  SourceRow current_{};
  StringInfoData last_date_{};  // the last text that was read as a date
  const Input* casting_ = nullptr;
};

}  // namespace zipper
