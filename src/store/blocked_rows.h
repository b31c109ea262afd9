// A logical subscriber checks its unique indexes row by row, in the order of the publisher's writes, so it cannot
// postpone a check as a bulk write does (postponed_checks.h). Where writes are decoded, a row whose unique value
// another key still holds is therefore written last.
//
// Keys 1 and 2 swap desks a and b. Key 1's new row finds b taken, and waits here; its old row is closed or deleted at
// once. Key 2 then takes a, which is free, and gives up b. In the end, key 1's row is inserted.
#pragma once

#include "store/store.h"

namespace zipper {

class BlockedRows {
 public:
  explicit BlockedRows(Store& store) : store_(store) {}

  // Whether the row in `slot` may meet one of another key in an index. `old` is the version that it overwrites, if any.
  bool is_blocked(Leaf& leaf, TupleTableSlot* slot, const StoredVersion* old);
  // The caller deletes `old`.
  void add(Row row, const StoredVersion* old);
  // Forgets the row that waits in place of this version.
  void withdraw(const StoredVersion& old);
  // Hands out each row with its `old`, and forgets them all.
  void release(Callback<Row, const StoredVersion*> write);

 private:
  struct Entry {
    Leaf* leaf;  // of `old`, or nullptr
    ItemPointerData tid;
    bool is_withdrawn;
  };
  struct Indexes {
    const Leaf* leaf;
    Vector<IndexInfo*> contested;
    Vector<Oid> ids;
  };

  const Indexes& indexes_of(const Leaf& leaf);

  Store& store_;
  MemoryContext context_ = CurrentMemoryContext;
  Vector<Indexes> indexes_;
  Vector<Entry> entries_;
  Tuplestorestate* rows_ = nullptr;  // each entry's row, and then that of its `old`
};

}  // namespace zipper
