// Streams a merge's source, with the caller's rights, as rows in the tracked table's layout and types.
#pragma once

#include "merge/converter.h"
#include "merge/plain_source.h"
#include "rejects/rejects.h"

namespace zipper {

class Source {
 public:
  // `at` is the time of rows without a date column; with one and options.at, the only time that loads.
  Source(const Table& table, const MergeOptions& options, Time at);

  const Mapping& mapping() const { return converter_.mapping(); }
  const char* name() const { return name_; }
  double estimated_rows() const { return plan_->planTree->plan_rows; }
  // Whether reading it calls a function that may write to the table.
  bool is_volatile() const { return is_volatile_; }
  bool has_finer_dates() const { return converter_.has_finer_dates(); }
  std::span<const Oid> sequence_types() const { return converter_.sequence_types(); }
  Oid deleted_at_type() const { return converter_.deleted_at_type(); }
  Converter& converter() { return converter_; }
  Rejects& rejects() { return rejects_; }

  // nullptr unless its rows are those of one heap, and one that has a version's bytes can be neither bad nor a
  // deletion. Checks the caller's rights, and takes the snapshot that scan() will use.
  const PlainSource* as_plain();
  // Has scan() read only these rows of the plain source.
  void narrow_to(const RowMarks* rows) { only_rows_ = rows; }

  // Once only, unless it is narrowed. The row lasts for the call, and what the call allocates is freed. Returns the
  // number of rejected rows that were not visited, as they have no key.
  int64 scan(Callback<const SourceRow&> visit);
  // After the last scan().
  void close();
  // In place of scan(): gives the rows as they are read, with the columns of the converter's descriptor.
  void scan_unconverted(Callback<Row> visit);

 private:
  void plan_query();
  const char* date_filter();
  void take_snapshot();
  QueryDesc* start_query(DestReceiver* receiver);
  bool map_plain_columns(std::span<int> columns) const;
  template <typename Receive>
  void read_marked(const Receive& receive);
  template <typename Receive>
  void execute(const Receive& receive);
  template <typename Convert>
  void scan_strictly(const Convert& convert);

  const Table& table_;
  const MergeOptions& options_;
  Relation relation_;
  const char* name_;
  Converter converter_;
  Rejects rejects_;

  const char* query_ = nullptr;
  ParamListInfo parameters_ = nullptr;
  PlannedStmt* plan_ = nullptr;
  bool is_volatile_ = false;
  bool is_sent_;
  Snapshot snapshot_ = nullptr;
  PlainSource plain_{};
  const RowMarks* only_rows_ = nullptr;

  MemoryContext scratch_ = make_context();
  Row raw_;  // for the message when a value does not fit
};

}  // namespace zipper
