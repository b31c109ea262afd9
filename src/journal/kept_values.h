// The times of the journaled rows that left values out, or that a snapshot rejected. Only a write at or before such a
// time has to read its key's inputs (core/refill.h).
//
// A merge with such rows leaves one record apart from its steps, so a table without any pays one look into an index,
// and only for a late row.
#pragma once

#include "catalog/table.h"

namespace zipper {

// For a merge whose last such row has that time.
void note_kept_values(const Table& table, int64 load, Time last);

// It serves one statement.
class KeptTimes {
 public:
  explicit KeptTimes(const Table& table) : table_(table) {}

  // Whether there is such a row at that time or later.
  bool reach(Time time);

 private:
  const Table& table_;
  // The latest time that has been found, and whether all have been read.
  std::optional<Time> last_;
  bool has_read_all_ = false;
};

}  // namespace zipper
