// The times of a load, and for a snapshot, the keys that it speaks for at each.
#pragma once

#include "apply/applier.h"
#include "evidence/key_times.h"
#include "merge/options.h"
#include "merge/scope_cache.h"
#include "merge/time_spans.h"
#include "store/row_sorter.h"

namespace zipper {

class Coverage {
 public:
  Coverage(const Table& table, const MergeOptions& options);

  // Refuses (22008) a time too far ahead.
  void add_time(Time at);
  void add_row(Row row, Time at) {
    if (at != last_added_) add_time(at);
    if (scope_ != 0) add_scope(row, at);
  }
  // A deletion's own time, which is none of the load's.
  void add_deletion(Time at) { first_deletion_ = std::min(first_deletion_, at); }
  // After the last row.
  void seal();

  // Sorted. For changes, only the first and the last.
  std::span<const Time> times() const { return times_; }
  // The earliest time of any observation, or kNever. The rows of an extract count at its time.
  Time first_time() const {
    return extract_.exists() ? extract_.at : std::min(times_.empty() ? kNever : times_.front(), first_deletion_);
  }
  Time first_deletion() const { return first_deletion_; }
  // The time of missing_at for rows with their own ends, or kNever.
  Time key_list() const { return extract_.exists() ? kNever : missing_at_; }
  const core::Extract& extract() const { return extract_; }
  // The times at which the load closes the keys that it lacks.
  std::span<const Time> closing_times() const;
  std::span<const DateADT> days() const { return days_; }
  KeyMask scope() const { return scope_; }
  bool is_scoped() const { return scope_ != 0; }
  bool is_scoped_by_whole_key() const { return scope_ == table_.key.all(); }
  // The times of the load's snapshots that cover the key.
  std::span<const Time> snapshots_of(Row key);

  // The time and the scope of each snapshot. The row has the columns of the scope.
  void for_each_snapshot(Callback<Time, Row> visit);

  // Stores the snapshots, the extract or the key list as evidence.
  void record(Applier& applier);
  void close() { scopes_.close(); }

 private:
  void add_scope(Row row, Time at);
  void keep_time(Time at);
  void compact();

  const Table& table_;
  const MergeOptions& options_;
  Vector<Time> times_;
  Vector<DateADT> days_;
  std::size_t compact_at_ = 0;
  int64 times_added_ = 0;
  // For changes of many times.
  TimeSpans* spans_ = nullptr;
  MemoryContext context_ = CurrentMemoryContext;
  std::optional<Time> last_added_;
  Time first_deletion_ = kNever;
  Time missing_at_ = kNever;
  core::Extract extract_;

  KeyMask scope_ = 0;
  ScopeCache* seen_scopes_ = nullptr;
  RowSorter* scope_rows_ = nullptr;
  KeyTimes scopes_;
  // The last scope that was asked about, with its times.
  MemoryContext memo_context_ = nullptr;
  Row memo_key_;
  std::span<const Time> memo_times_;
};

}  // namespace zipper
