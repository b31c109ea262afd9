// A bulk write goes key by key, so a value that moves from one key to another may be in a unique or exclusion index
// twice for a while. Such conflicts are noted, and judged when all keys are written.
#pragma once

#include "pg/memory.h"

namespace zipper {

class PostponedChecks {
 public:
  // `indexes` are those in which the row may have met another.
  void add(const ResultRelInfo& target, ItemPointerData row, const List* indexes);
  // Raises PostgreSQL's own error for the first conflict that is still there.
  void run() const;

 private:
  struct Check {
    Relation relation;
    Oid index;
    ItemPointerData row;
  };

  Vector<Check> checks_;
};

}  // namespace zipper
