// Reads one heap of a followed table for its history. A unique index holds the partition key, so a key's rows are
// always in one heap.
#pragma once

#include "follow/source_heap.h"

namespace zipper {

class Follower {
 public:
  // nullptr if that is not the heap's history. It lasts at least as long as `context` and the transaction.
  static const Follower* find(Relation heap, const Table& history, MemoryContext context);
  Follower(Relation heap, const Table& history);

  Row read(TupleTableSlot* slot) const { return heap_.read(slot); }
  // Empty if the key has no row.
  Row find_live(Relation heap, Row key, Snapshot snapshot) const;
  // By their bytes.
  bool have_identical_keys(TupleTableSlot* left, TupleTableSlot* right) const;
  bool has_deferrable_key() const { return is_deferrable_; }

 private:
  const Table& history_;
  SourceHeap heap_;
  Oid index_;
  Vector<AttrNumber> key_;  // in the order of the index
  bool is_deferrable_;
};

}  // namespace zipper
