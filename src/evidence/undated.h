// The sightings of undated writes that changed nothing. A job that writes the same row every second would leave one
// each time, though the latest is enough to keep a late row from becoming current. So a new one replaces the key's
// earlier ones. In a table with a journal that waits until the journal is trimmed, as an undo may need them.
#pragma once

#include "evidence/batch.h"
#include "evidence/key_times.h"

namespace zipper {

class UndatedSightings {
 public:
  explicit UndatedSightings(const Table& table)
      : table_(table), writer_(table, table.key.all(), true), packed_(table) {}

  // The caller has locked the key, or with `has_table` the whole table.
  void add(Time time, Row key, bool has_table);
  Time first_unflushed(Row key, Time after) { return writer_.first_unflushed(key, after); }
  void close();

 private:
  void remove_own_batches(Row key);

  const Table& table_;
  MemoryContext context_ = CurrentMemoryContext;
  BatchWriter writer_;
  int64 count_ = 0;
  // The keys that were packed together, and the batches that may hold their earlier sightings.
  KeyTimes packed_;
  std::optional<Vector<Batch>> earlier_;
};

// Of each key's undated sightings before that time, it keeps the latest. The caller has the table to itself.
void thin_undated_sightings(const Table& table, Time before);

}  // namespace zipper
