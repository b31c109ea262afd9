// Sets the unchanged rows of a large load aside, whatever its options, and hands all others on to be sorted.
//
// Whether a key is unchanged is known only after the last row, as another row may outrank or contradict the first. So
// each row that is set aside is noted in a log. If its key turns out to be *contested*, the row is recalled from there,
// and the key is then merged with all its rows, as if none had been set aside:
//
//   in force   1=a 2=b 3=c        source   1=a 2=b 3=x 2=y
//
//   1=a and 2=b are set aside, and 3=x is handed on. So is 2=y, and at the end 2=b follows it. Only key 1 is counted
//   as unchanged, and gets the sighting, listing or journal entry that the load leaves of such a key.
//
// The log has no values but keys, as the version has those. The source is thus read only once, unless it is simply a
// heap.
#pragma once

#include "catalog/correction.h"
#include "merge/key_merge.h"
#include "merge/pending.h"
#include "merge/set_aside_log.h"
#include "merge/skipped_rows.h"
#include "merge/unchanged_filter.h"

namespace zipper {

class UnchangedRows final : FilterResults {
 public:
  // `at` is the time of rows without a date column. `skipped` may be nullptr.
  UnchangedRows(Bulk& bulk, Source& source, Coverage& coverage, PendingRows& pending, KeyMerge& keys,
                const MergeOptions& options, Time at, const SkippedRows* skipped);

  // The rows that the constructor has taken from a plain source, and those that were left out of it. Source::scan()
  // gives only the others.
  int64 matched_rows() const {
    return (filter_ != nullptr ? filter_->matched_rows() : 0) + (skipped_ != nullptr ? skipped_->rows() : 0);
  }
  void add(const SourceRow& row);
  // After the last row, once the coverage is sealed.
  void finish();

  // These three are for after finish().
  int64 unchanged_keys() const { return unchanged_keys_; }
  bool has_scanned() const { return filter_ != nullptr; }
  // The keys that the load's snapshot or extract covers, and those of them that it lacks, which are pending now. There
  // is no result if it has not come to that.
  std::optional<SnapshotCounts> covered_keys() const { return covered_; }

  // Stores what the load leaves of the unchanged keys. Call it once, before any version is written.
  void record();

 private:
  void set_aside(const SourceRow& row, Match match) override;
  void changed(const SourceRow& row, VersionPlace version) override { pending_.add(row, version); }
  void contested(Row version, VersionPlace place) override;
  void missing(Row version, VersionPlace place) override;

  void start(Time at);
  void take_skipped_rows(const RepeatRule& rule, bool takes_echoes);
  bool is_recorded(const SourceRow& row, Match match) const;
  bool leaves_records() const { return !options_.snapshot || options_.ignore_nulls; }
  std::size_t bit_of(VersionPlace place) const;
  bool is_contested(VersionPlace place) const;
  bool is_left_out(const SetAsideRow& row, const Column& column) const;
  const char* read_key(const SetAsideRow& row, Row key, Time& start) const;
  const Correction* left_out_of(const SetAsideRow& row);
  SourceRow row_like(Row version, Time at) const;
  void recall_from_versions();
  void recall_from_source();
  void record(Row key, Time at, Time start, const Correction* left_out = nullptr);

  Bulk& bulk_;
  const Table& table_;
  Source& source_;
  Coverage& coverage_;
  PendingRows& pending_;
  KeyMerge& keys_;
  const MergeOptions& options_;
  const SkippedRows* skipped_;
  MemoryContext context_ = CurrentMemoryContext;
  const PlainSource* plain_source_;
  RowDetails details_;

  UnchangedFilter* filter_ = nullptr;
  // The one time of the rows that can be set aside, or kNever if each has its own.
  Time at_ = kNever;
  // A snapshot with a date column takes that time from its first row.
  bool awaits_time_ = false;
  // The source has snapshots of several times, so that each key has more than its row.
  bool has_given_up_ = false;
  bool is_matching_ = false;

  // nullptr if the version alone shows all of a row that repeats it, and the load records nothing of such a row.
  SetAsideLog* log_ = nullptr;
  StringInfoData bytes_{};
  bool has_recorded_rows_ = false;
  // A bit for each hash of a version's place. A key that only shares its bit is merged for nothing.
  std::span<uint64> contested_;

  // The columns that the last recorded row left out.
  Correction left_out_{};

  int64 unchanged_keys_ = 0;
  std::optional<SnapshotCounts> covered_;
};

}  // namespace zipper
