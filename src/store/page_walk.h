// A scan of one heap that is spread over many transactions.
#pragma once

#include "pg/memory.h"

namespace zipper {

// It covers the pages that the heap had at its first step, and starts again if the heap is rewritten between two steps.
class PageWalk {
 public:
  bool is_done() const { return OidIsValid(file_) && next_ >= end_; }
  // Whether the places of the rows that it has visited still mean anything.
  bool is_on(Relation heap) const { return file_ == heap->rd_rel->relfilenode; }

  // Visits the rows of the next pages, up to the page that has the `rows`th. What `visit` allocates is freed.
  void step(Relation heap, Snapshot snapshot, int rows, Callback<HeapTupleData&> visit);

 private:
  Oid file_ = InvalidOid;
  BlockNumber next_ = 0;
  BlockNumber end_ = 0;
};

// The table itself, or those of its partitions that hold rows.
Vector<Oid> heaps_of(Oid relation);

}  // namespace zipper
