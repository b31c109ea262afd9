#include "store/page_walk.h"

#include "store/pages.h"

namespace zipper {

void PageWalk::step(Relation heap, Snapshot snapshot, int rows, Callback<HeapTupleData&> visit) {
  // VACUUM may have cut off empty pages.
  const BlockNumber blocks = RelationGetNumberOfBlocks(heap);
  if (!is_on(heap)) std::tie(file_, next_, end_) = std::tuple{heap->rd_rel->relfilenode, 0, blocks};
  end_ = std::min(end_, blocks);
  PageReader pages(heap, snapshot);
  MemoryContext scratch = make_context();
  for (; next_ < end_ && rows > 0; ++next_) {
    const std::span<const OffsetNumber> visible = pages.read(next_);
    rows -= std::max(1, static_cast<int>(visible.size()));
    for (const OffsetNumber offset : visible) {
      HeapTupleData tuple = pages.tuple(offset);
      in_scratch(scratch, [&] { visit(tuple); });
    }
  }
  MemoryContextDelete(scratch);
  pages.close();
}

Vector<Oid> heaps_of(Oid relation) {
  Vector<Oid> heaps;
  for (const ListCell& cell : cells(find_all_inheritors(relation, AccessShareLock, nullptr))) {
    if (get_rel_relkind(cell.oid_value) == RELKIND_RELATION) heaps.push_back(cell.oid_value);
  }
  return heaps;
}

}  // namespace zipper
