// A set of stored rows, at a bit for each place on the pages that hold any.
#pragma once

#include "store/store.h"

namespace zipper {

class RowSet {
 public:
  bool empty() const { return words_ == nullptr; }
  void add(Oid heap, const ItemPointerData& tid);
  bool contains(Oid heap, const ItemPointerData& tid) const;
  void add(const StoredVersion& version) { add(RelationGetRelid(version.leaf->relation()), version.tid); }
  bool contains(const StoredVersion& version) const {
    return contains(RelationGetRelid(version.leaf->relation()), version.tid);
  }

 private:
  MemoryContext context_ = CurrentMemoryContext;
  HTAB* words_ = nullptr;
};

}  // namespace zipper
