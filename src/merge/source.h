// Streams a merge's source, with the caller's rights, as rows in the tracked table's layout and types.
#pragma once

#include "merge/cast.h"
#include "merge/mapping.h"

namespace zipper {

struct SourceRow {
  // Only the key, if the row is a deletion.
  Row row;
  // The load's time, unless there is a date column.
  Time at;
  // The date column's own time, where it is finer than the table's grain.
  NullableDatum instant;
  bool deleted;
  NullableDatum sequence;
};

class Source {
 public:
  // `at` is the time of rows without a date column; with one and options.at, the only time that loads.
  Source(const Table& table, const MergeOptions& options, Time at);

  const Mapping& mapping() const { return mapping_; }
  const char* name() const { return name_; }
  double estimated_rows() const { return plan_->planTree->plan_rows; }
  // Whether rows of one time may differ in their instant.
  bool has_finer_dates() const { return instant_.position != kNoColumn; }
  Oid sequence_type() const { return sequence_type_; }

  // Once only. The row lasts for the call, and what the call allocates is freed.
  void scan(Callback<const SourceRow&> visit);

 private:
  // A column of the query's result.
  struct Input {
    int position = kNoColumn;
    int to = kNoColumn;
    Cast cast{};
  };
  struct Receiver {
    DestReceiver base;
    Source* source;
    const Callback<const SourceRow&>* visit;
  };

  Input input(int column, Oid type, int32 modifier, int to = kNoColumn);
  void plan_query();
  const char* date_filter();
  void execute(const Callback<const SourceRow&>& visit);
  bool convert(Row from);
  bool read_date(Row from);
  NullableDatum read(const Input& input, Row from) {
    if (!input.cast.is_needed()) return from.get(input.position);
    casting_ = &input;
    const NullableDatum value = input.cast.apply(from.get(input.position));
    casting_ = nullptr;
    return value;
  }
  const char* describe_key(Row from) const;
  [[noreturn]] void refuse_null(const char* role, const Input& input, Row from) const;

  const Table& table_;
  const MergeOptions& options_;
  Time at_;
  Relation relation_;
  const char* name_;
  TupleDesc descriptor_;
  Mapping mapping_;
  ExprContext* cast_context_ = CreateStandaloneExprContext();

  Vector<int> selected_;
  Vector<Input> keys_;
  Vector<Input> data_;
  Input date_;
  Input instant_;
  Input deleted_;
  Input sequence_;
  Oid sequence_type_ = BOOLOID;

  const char* query_ = nullptr;
  ParamListInfo parameters_ = nullptr;
  PlannedStmt* plan_ = nullptr;

  MemoryContext scratch_ = make_context();
  SourceRow current_{};
  StringInfoData last_date_{};  // the last text that was read as a date
  // For the message when a value does not fit.
  const Input* casting_ = nullptr;
  Row raw_;
};

}  // namespace zipper
