// Finds the bytes that a row of a plain source shares with a version that has the same values. That takes a source
// which has the table's first columns in their order, but it may have others around them, such as a date:
//
//   source    | day | id  name  city | line |
//   version         | id  name  city | start  end |
//
// Each value says where it ends, so the same bytes are the same values.
#pragma once

#include "merge/plain_source.h"
#include "store/leaf.h"

namespace zipper {

class SharedBytes {
 public:
  explicit SharedBytes(const PlainSource& source);

  // The source's fields up to the last that fills a column of the table.
  std::span<const TupleField> fields() const { return fields_; }
  // Whether the leaf's first columns are all that the source fills.
  bool fits(const Table& table, const Leaf& leaf) const;
  // For a version in such a leaf. It is false for some rows that have the version's values too.
  bool are_same(const HeapTupleData& row, const HeapTupleData& version, bool allows_nulls) const;
  // For a source with a date column.
  NullableDatum date_of(const HeapTupleData& row) const;

 private:
  void plan_head();
  void plan_tail();
  bool has_whole_tail(HeapTupleHeader row) const;
  bool have_same_nulls(HeapTupleHeader row, HeapTupleHeader version, bool allows_nulls) const;

  const PlainSource& source_;
  TupleDesc descriptor_;
  Vector<TupleField> fields_;

  // The columns before the shared ones, and their bytes if those keep the shared ones aligned as in a version.
  int head_columns_ = 0;
  std::optional<uint32> head_bytes_;
  // Those of the columns after them, if that does not vary, and how far from the row's end a date among them lies.
  std::optional<uint32> tail_bytes_;
  uint32 date_distance_ = 0;

  // These two lead to one value of a source row: its date, and the end of the shared columns if others follow.
  Vector<TupleField> to_date_;
  Vector<TupleField> to_end_;
};

}  // namespace zipper
