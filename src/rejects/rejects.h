// The bad rows that merges have set aside, each a record of its key, time, reason and data.
#pragma once

#include "catalog/table.h"
#include "pg/call.h"

namespace zipper {

struct Fault {
  int sqlstate;
  const char* reason;
};

inline bool is_about_bad_data(int sqlstate) {
  const int category = ERRCODE_TO_CATEGORY(sqlstate);
  return category == ERRCODE_DATA_EXCEPTION || category == ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION;
}
// Runs `work` in a subtransaction that is then rolled back, and returns its error if that is about bad data.
// What it allocates stays.
ErrorData* bad_data_in(Callback<> work);

// How many rows a load has set aside, and what was wrong with the first.
struct RejectTally {
  int64 count = 0;
  Fault first{};
};
// Raises the fault, for a load that has more bad rows than `limit`.
[[noreturn]] void refuse_further_rejects(Fault fault, int64 limit);
// In a NOTICE, if there are any.
void report_rejects(const RejectTally& tally, bool are_stored);

// One load's.
class Rejects {
 public:
  Rejects(const Table& table, int64 limit) : table_(table), limit_(limit) {}

  const RejectTally& tally() const { return tally_; }
  bool are_allowed() const { return limit_ > 0; }
  // `source_row` is a record. There is no key or time where those are at fault. Past the limit, the fault is raised.
  void add(Fault fault, Datum source_row, Row key, std::optional<Time> at);
  // Tells the user. Without an id, as in a dry run, nothing is stored. `at` stands in for a time that was not read.
  void close(std::optional<int64> load_id, Time at);

 private:
  void store(int64 load_id, Time at);

  const Table& table_;
  int64 limit_;
  RejectTally tally_;
  MemoryContext context_ = CurrentMemoryContext;
  TupleDesc descriptor_ = nullptr;
  Tuplestorestate* rows_ = nullptr;
};

// The rows of zipper_rejects.
void list_rejects(const Table& table, const ResultRows& result);
// The key and time of each that has a key and is later than `after`.
void visit_rejected_keys(const Table& table, Time after, Callback<Row, Time> visit);
// Removes those of the times from `first` to `last`, both included.
void forget_rejects(const Table& table, Time first, Time last);

// A row that an undo, rollback or retract has taken back is no longer listed, but is kept as long as that load can be
// undone. This removes those that were taken back by a load with an id up to `by`.
void sweep_rejects(const Table& table, int64 by);

}  // namespace zipper
