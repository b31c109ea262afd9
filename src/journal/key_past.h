// Winds one key's versions back, and so finds the rows that the journal has only as outlines.
//
//   load  its edits, as stored                        the versions before it
//   now                                               Oslo 1-2, Rome 3-
//   3     update Bern 3- to (3-)                      Oslo 1-2, Bern 3-
//   2     resize (1-) to (1-2), insert (3-)           Oslo 1-
//   1     insert (1-)
//
// On the way back, (3-) is first Rome and then Bern. Only Bern, which left the table, had to be stored.
#pragma once

#include "journal/entry.h"

namespace zipper {

// Rows must last as long as this object.
class KeyPast {
 public:
  struct Version {
    Period period;
    Row row;
    bool is_lost;
  };

  explicit KeyPast(const Table& table) : table_(table) {}

  // First come the stored versions, in any order.
  void add(Row row, bool is_lost = false);
  // Then the edits, from the last to the first. It makes their rows whole, or returns false if the version that the
  // edit left is not there.
  bool take_back(Entry& edit);

  std::span<const Version> versions() const { return versions_; }

 private:
  Version* find(Period period);

  const Table& table_;
  Vector<Version> versions_;
};

}  // namespace zipper
