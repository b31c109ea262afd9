// Spares the first load of a table its sort: a row whose key is greater than all before it is that key's first, and
// can be written at once.
#pragma once

#include "evidence/key_times.h"

namespace zipper {

class SortedInsert {
 public:
  explicit SortedInsert(const Table& table) : table_(table) {}

  bool is_ascending(Row key) {
    if (top_ && !table_.key.less(top_, key)) return false;
    MemoryContextReset(context_);
    in_context(context_, [&] {
      top_ = make_row(table_.width());
      for (const KeyColumn& column : table_.key.columns()) top_.set(column.index, column.clone(key));
    });
    if (++inserted_ <= kFewKeys) passed_.add(table_.key.hash(key));
    return true;
  }
  bool may_have_passed(Row key) const { return inserted_ > kFewKeys || passed_.may_hold(table_.key.hash(key)); }

 private:
  // A source in no order ascends only a few times, and its other rows need not look for a first one.
  static constexpr int64 kFewKeys = 1 << 16;

  const Table& table_;
  MemoryContext context_ = make_context();
  Row top_;
  int64 inserted_ = 0;
  KeyFilter passed_;
};

}  // namespace zipper
