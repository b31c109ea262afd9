// In a table of dates, the times of day at which files observed a key, so that the latest of a day wins whichever load
// brings it. Each is a record of the key, the day, the time and the load. A snapshot has one for each scope instead.
//
//   load  file                       key 1         key 2              key 3
//   1     17:00, changes: 1 = b      b
//   2     08:00, changes: 1, 2 = a   loses to 1    a
//   3     12:00, snapshot: 3 = c     stays open    closed             c
//   4     09:00, changes: 2 = d                    loses to 3
//
// A row that loses is handed on as a rejected one is, which leaves its key alone. A write without a time of day has no
// record, and cannot lose.
#pragma once

#include "evidence/key_times.h"
#include "merge/coverage.h"
#include "merge/key_input.h"
#include "merge/source.h"
#include "records/ledger.h"
#include "records/writer.h"

namespace zipper {

class DayTimes {
 public:
  DayTimes(const Table& table, const MergeOptions& options, Source& source, Load& load);

  // Whether each row must come to rank(), even one that equals the version in force.
  bool needs_each_row() const { return is_on_ && (!file_moment_ || has_later_); }
  // For one that does not come.
  void note_unchanged(Row key) {
    if (file_moment_ && !options_.snapshot) note(key, table_.key.all(), *file_moment_, is_partial_);
  }
  // Once the load's times are known, and before rank().
  void prepare(const Coverage& coverage);
  // One key's sorted inputs, less those that lose. A key that the load lacks may get one.
  std::span<const KeyInput> rank(Row key, std::span<const KeyInput> inputs) {
    return is_on_ ? rank_days(key, inputs) : inputs;
  }
  void close(Coverage& coverage);

 private:
  struct Moment {
    Time day;
    int64 microseconds;
  };

  std::optional<Moment> moment_of(Time day, int64 instant, bool is_local) const;
  void read_stored(Time first, Time last);
  std::span<const KeyInput> rank_days(Row key, std::span<const KeyInput> inputs);
  bool loses(Row key, Moment moment, std::span<const Time> stored, const KeyInput* input);
  void note(Row key, KeyMask columns, Moment moment, bool is_partial);

  const Table& table_;
  const MergeOptions& options_;
  Load& load_;
  bool is_on_;
  bool has_local_dates_ = false;
  bool is_partial_;
  bool has_deletion_times_;
  // Unless each row has its own.
  std::optional<Moment> file_moment_;
  KeyTimes stored_;
  bool has_later_ = false;
  RecordWriter writer_;
};

// For the retraction of one key's day.
void forget_day_times(const Table& table, Row key, Time day);

}  // namespace zipper
