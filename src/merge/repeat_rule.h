// Says when a source row only repeats its key's version in force, so that the row's time and that version's start are
// all that the merge has to record of it. This holds only if the key has no other row in the load.
//
// The rule may refuse any row, which then takes the way of a changed one. What it accepts, core::resolve must find
// unchanged too, without reading anything else of the key.
#pragma once

#include "merge/coverage.h"
#include "merge/row_completer.h"

namespace zipper {

class RepeatRule {
 public:
  // `at` is the one time of the load's rows; kNever if each has its own. There is no rule if no row could pass.
  static std::optional<RepeatRule> of_load(Bulk& bulk, Source& source, const MergeOptions& options,
                                           const Coverage& coverage, RowCompleter& completer, Time at);

  // The rows are compared with the versions that are in force then.
  Time at() const { return at_; }
  // The earliest that a row may have. That is the time of all rows in a load without a date column.
  Time first_time() const { return times_.start; }
  // Whether a row can repeat a version of that period.
  bool admits(Period version) const { return version.start <= last_start_ && (version.is_open() || !needs_open_end_); }
  // Whether a row of that time can repeat any version.
  bool admits(Time at) const { return times_.contains(at); }
  bool admits(const SourceRow& row) const {
    return !row.rejected && !row.deleted && row.ends_at == kNever && row.kept.isnull && admits(row.at);
  }

  // For a row and a version that are both admitted, and have one key.
  bool holds(Row row, Time at, Row version) const {
    return (!has_own_times_ || table_->period(version).contains(at)) &&
           (heeds_nulls() ? holds_with_nulls(row, version) : same_values(columns_, row, version));
  }
  bool has_own_times() const { return has_own_times_; }
  // If not, a row that has all the version's values repeats it.
  bool heeds_nulls() const { return keeps_nulls_ || !required_.empty(); }
  // Whether the row has a NULL that stands for the stored value.
  bool leaves_values_out(Row row) const {
    return keeps_nulls_ && std::ranges::any_of(columns_, [&](const Column& column) { return row.nulls[column.index]; });
  }

 private:
  RepeatRule(const Table& table, std::span<const Column> columns) : table_(&table), columns_(columns) {}

  bool holds_with_nulls(Row row, Row version) const;

  const Table* table_;
  std::span<const Column> columns_;
  Time at_{};
  Period times_{};
  bool has_own_times_ = false;
  Time last_start_ = kNever;
  bool needs_open_end_ = false;
  bool keeps_nulls_ = false;
  // A NULL in one of these may be an error, even if the version has it too.
  Vector<Column> required_;
};

}  // namespace zipper
