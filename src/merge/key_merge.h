// The step of a merge that takes one key: from its inputs to its new versions, and what that adds to the counts.
#pragma once

#include "apply/superseded.h"
#include "merge/blanks.h"
#include "merge/coverage.h"
#include "merge/day_times.h"
#include "merge/guard.h"
#include "merge/row_completer.h"

namespace zipper {

class KeyMerge {
 public:
  KeyMerge(Bulk& bulk, Source& source, Coverage& coverage, const MergeOptions& options, Counts& counts);

  RowCompleter& completer() { return completer_; }
  // Call it once the load's times are known.
  void begin_counts();
  // Prepares the warnings for a load that begins at `first`.
  void watch_later_snapshots(Time first);
  // Notes a stored version of a key that the load's snapshots or key list may close.
  void count_stored(Period period, std::span<const Time> times);
  // Notes a row of that time which leaves values out. It is for a table with a journal.
  void note_kept(Time at);
  // The inputs are sorted. There are none for a key that the source lacks.
  void apply(KeyHistory& history, std::span<const KeyInput> given);
  // After the last key, it applies the guards, and tells of changes that a later snapshot cut short.
  void finish();

  std::span<SnapshotCounts> snapshot_counts() const { return snapshot_counts_; }
  DayTimes& day_times() { return day_times_; }
  BlankColumns& blanks() { return blanks_; }
  ExtractCounts extract() const { return extract_; }

 private:
  bool counts_stored() const { return options_.end_column != nullptr || options_.missing_at; }
  void stamp(KeyHistory& history);
  void note_kept(const KeyHistory& history);
  bool has_lost_to_repeat(KeyHistory& history) const;
  bool is_listed_twice(std::span<const Time> snapshots) const;
  void count_observations(const KeyHistory& history, bool is_listed);
  void count_periods(const core::Resolution& resolution);
  SnapshotCounts& counts_at(Time at) const;
  void note_cut_by_reject(const KeyHistory& history);

  Bulk& bulk_;
  const Table& table_;
  Coverage& coverage_;
  const MergeOptions& options_;
  Counts& counts_;
  RowCompleter completer_;
  BlankColumns blanks_;
  DayTimes day_times_;
  SupersededSightings superseded_;
  std::span<const Column> supplied_;
  bool lacks_columns_;
  // With a journal: the last time of a row that left a value out.
  Time last_kept_ = kDawn;
  KeyTimes rejected_;  // by later loads
  Time first_cut_by_reject_ = kNever;
  bool has_deletion_times_;
  // The inputs of the key at hand.
  Vector<core::Input> inputs_;

  Vector<SnapshotCounts> snapshot_counts_;
  ExtractCounts extract_;
  Time adopted_at_ = kDawn;
  int64 keys_cut_short_ = 0;
};

}  // namespace zipper
