// A set of stored rows, at a bit for each place on the pages that hold any.
#pragma once

#include "store/store.h"

namespace zipper {

class RowSet {
 public:
  void add(const StoredVersion& version);
  bool contains(const StoredVersion& version) const;

 private:
  MemoryContext context_ = CurrentMemoryContext;
  HTAB* words_ = nullptr;
};

}  // namespace zipper
