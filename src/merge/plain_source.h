// A source whose rows are simply those of one heap, so that they can be compared where they lie.
#pragma once

#include "merge/converter.h"

namespace zipper {

struct PlainSource {
  Relation relation;
  Snapshot snapshot;
  BlockNumber blocks;
  // For each of the heap's columns, the table's that it fills, or kNoColumn. The two have one type.
  std::span<const int> columns;
  // The heap's column that holds the rows' dates, or kNoColumn.
  int date_place;
  const Converter* converter;
};

// The position of a row that is read from the heap is its place there.
inline int64 position_of(const ItemPointerData& tid) {
  return int64{ItemPointerGetBlockNumberNoCheck(&tid)} * (MaxHeapTuplesPerPage + 1) + tid.ip_posid;
}
inline ItemPointerData row_at(int64 position) {
  ItemPointerData tid;
  ItemPointerSet(&tid, position / (MaxHeapTuplesPerPage + 1), position % (MaxHeapTuplesPerPage + 1));
  return tid;
}

// A set of the rows of one page.
class RowMarks {
 public:
  void add(OffsetNumber offset) { words_[offset / kBits] |= uint64{1} << offset % kBits; }
  bool has(OffsetNumber offset) const { return (words_[offset / kBits] >> offset % kBits & 1) != 0; }

  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (std::size_t index = 0; index < words_.size(); ++index) {
      for (uint64 word = words_[index]; word != 0; word &= word - 1) {
        visit(static_cast<OffsetNumber>(index * kBits + std::countr_zero(word)));
      }
    }
  }

 private:
  static constexpr int kBits = 64;
  std::array<uint64, MaxHeapTuplesPerPage / kBits + 1> words_{};
};

}  // namespace zipper
