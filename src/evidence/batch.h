// How observations that the versions do not show are stored: packed, many to a row of zipper_internal.evidence.
//
// An entry is a time and the values of some key columns. With all of them it is a sighting of one key, with some a
// scoped snapshot, and with none a full snapshot: in each case, every key that matches was observed at that time.
#pragma once

#include "catalog/table.h"

namespace zipper {

// In place of a set of key columns: the entry's time is the one before which the table was pruned.
inline constexpr KeyMask kPruneMark = ~KeyMask{0};

struct Batch {
  ItemPointerData tid;
  KeyMask mask;
  Time first;
  Time last;
};

// The committed batches, and this transaction's, whose last time lies from `from` to `to`, both included.
Vector<Batch> list_batches(const Table& table, Time from, Time to = kNever);
// The row passed to `visit` holds only the batch's key columns, and lasts only for the call.
void read_batch(const Table& table, const Batch& batch, Callback<Time, Row> visit);
// How many times this connection has stored a batch.
uint64 batches_written();

class BatchWriter {
 public:
  BatchWriter(const Table& table, KeyMask mask) : table_(table), mask_(mask) {}

  void add(Time time, Row key);
  void flush();
  // Appends the key's times later than `after` that are not yet stored.
  void unflushed_times(Row key, Time after, Vector<Time>& times);

 private:
  const Table& table_;
  KeyMask mask_;
  MemoryContext parent_ = CurrentMemoryContext;
  MemoryContext copies_ = nullptr;  // of the values that are passed by reference
  Vector<Time> times_;
  Vector<Datum> values_;
  Vector<uint64> hashes_;  // made only when something is looked up
  std::size_t bytes_ = 0;
  Time last_ = kDawn;
};

// Stores entries that name no key column.
void record_times(const Table& table, KeyMask mask, std::span<const Time> times);
// Removes the entries from `first` to `last`, both included. A prune mark stays.
void forget_evidence(const Table& table, Time first, Time last);
void forget_sightings(const Table& table, Row key);

}  // namespace zipper
