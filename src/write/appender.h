// Spares a large INSERT or COPY of new keys, such as one that fills an empty table, the work of writing row by row.
//
// A key that sorts after the last one in the index has no versions, so there is nothing to look up. Say the index ends
// with key 700, and these rows come:
//
//   701  days 1 to 3     waits
//   701  from day 3 on   waits, as it follows the row before and has other values
//   702  from day 1 on   waits
//   650  from day 1 on   the three rows are written together, and this one goes the usual way
//
// The executor checks and counts a waiting row as it does any other, but hands it over as if to a foreign table.
//
// A waiting row holds no lock. So the batch is written under a short lock on the table, and only if that can be had at
// once and the index still ends before its first key. If not, another writer has come, and each row goes the usual way.
#pragma once

#include "store/store.h"

namespace zipper {

class Statement;

class Appender {
 public:
  explicit Appender(Statement& statement) : statement_(statement) {}

  // For the row trigger of an INSERT. Returns the tuple for the executor, or nullptr if the row must go the usual way.
  // No rows wait then.
  HeapTuple take(Leaf& leaf, HeapTuple tuple);
  // Call it within a row of the statement, before that row has allocated anything.
  void flush();

 private:
  struct Waiting {
    bool dated;
    uint64 line;
  };

  static TupleTableSlot* receive(EState* estate, ResultRelInfo* result, TupleTableSlot* slot, TupleTableSlot* planned);

  bool prepare(Leaf& leaf);
  bool may_begin();
  bool may_follow(Period period, bool dated) const;
  bool is_stored_as_given(Period period, bool dated, bool is_new_key);
  bool write_together();
  void write_singly();
  void point_at(std::size_t row) const;
  Row row_of(std::size_t row, Row into) const;

  // A small statement would not repay the checks.
  static constexpr int64 kFirstRows = 64;

  Statement& statement_;
  MemoryContext context_ = CurrentMemoryContext;
  // How many rows go the usual way before the next attempt.
  int64 pause_ = kFirstRows;
  Leaf* leaf_ = nullptr;
  CopyFromState copy_ = nullptr;
  bool may_close_ = false;

  Row row_;
  Row last_;
  Vector<TupleTableSlot*> slots_;
  Vector<Waiting> waiting_;
  std::size_t bytes_ = 0;
};

}  // namespace zipper
