// Spares a large INSERT or COPY, such as one that fills an empty table, the work of writing row by row.
//
// A row that meets no version of its key needs no plan, and can wait to be written with others. A key that sorts after
// the last one in the index needs not even a look-up. Say the index ends with key 700, and these rows come:
//
//   701  days 1 to 3     waits
//   701  from day 3 on   waits, as it follows the row before and has other values
//   650  from day 1 on   the two rows are written; this one is looked up, finds no version, and waits
//   701  from day 5 on   is looked up, and finds one; so key 650 is written, and this row goes the usual way
//
// The executor checks and counts a waiting row as it does any other, but hands it over as if to a foreign table.
//
// A waiting row holds no lock. So the batch is written under a short lock on the table, and only if that can be had at
// once and no other writer has meanwhile come to its keys. Otherwise each row goes the usual way.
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
    // Unless the batch ascends: one more than the place of the row before it in its bucket.
    uint16 before;
  };

  static TupleTableSlot* receive(EState* estate, ResultRelInfo* result, TupleTableSlot* slot, TupleTableSlot* planned);

  bool prepare(Leaf& leaf);
  bool may_begin();
  bool fits_waiting(Period period, bool dated, bool is_same_key);
  bool fits_stored(Row row, Period period, bool dated);
  bool fits_records(Row row, Period period, bool dated);
  bool still_fit();
  uint16& bucket_of(Row key) const;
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
  // Whether the waiting rows come by key and start, and after all that the index has.
  bool ascends_ = false;
  // Otherwise they are found by the hashes of their keys, and looked up again if another writer may have come since.
  std::span<uint16> buckets_;
  uint64 other_writers_ = 0;
};

}  // namespace zipper
