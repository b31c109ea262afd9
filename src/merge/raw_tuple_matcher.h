// Compares the rows of a plain source with the versions in force, without the executor.
//
// It only ever says that a row repeats what is stored. Every other row it marks for the merge to read in
// the usual way: new and changed ones, bad ones, and those that it merely failed to match.
#pragma once

#include "merge/filter_task.h"
#include "merge/shared_bytes.h"
#include "store/pages.h"

namespace zipper {

// The one time that a few rows of a source with a date column have, or kNever.
Time sample_time(const PlainSource& source);

class RawTupleMatcher {
 public:
  // `rest` has an item for each page of the source. It takes up to `memory` bytes.
  RawTupleMatcher(const Table& table, std::span<Leaf* const> leaves, VersionHashTable hash_table,
                  const FilterTask& task, RowMarks* rest, std::size_t memory);

  // For pages that have not been read yet.
  void read(BlockRange range);
  // Likewise for pages that an earlier RawTupleMatcher has read, with another hash table: it takes only the rows that
  // are left.
  void read_again(BlockRange range);
  // Whether a source in the table's order has gone past the hash table's keys.
  bool has_passed_hash_table() const { return found_none_ && 2 * found_ >= hash_table_.entries().size(); }

  // What it has set aside.
  struct Matched {
    int64 rows = 0;
    int64 keys = 0;
  };
  Matched finish();

 private:
  // A row's copy in the batch follows this.
  struct Copied {
    ItemPointerData tid;
    uint16 length;

    HeapTupleHeader tuple() { return reinterpret_cast<HeapTupleHeader>(this + 1); }
    HeapTupleData whole() { return {length, tid, InvalidOid, tuple()}; }
  };

  struct Waiting {
    // The hash of its key, until its entry is looked up.
    uint32 entry;
    uint32 position;
  };

  void allocate(std::size_t bytes);
  void add(HeapTupleData tuple);
  void leave(const ItemPointerData& tid) { rest_[ItemPointerGetBlockNumberNoCheck(&tid)].add(tid.ip_posid); }
  Copied& copy_of(Waiting row) const { return *reinterpret_cast<Copied*>(batch_.data() + row.position); }
  std::span<Waiting> look_up();
  std::span<Waiting> in_table_order(std::span<const Waiting> rows) const;
  void compare_batch();
  bool read_time(Copied& row);
  bool has_same_bytes(Copied& row, const VersionHashTable::VersionRef& entry) const;
  bool has_same_values(Copied& row, const VersionHashTable::VersionRef& entry);
  bool sets_aside(Copied& row, VersionHashTable::VersionRef& entry);

  const Table& table_;
  std::span<Leaf* const> leaves_;
  VersionHashTable hash_table_;
  const FilterTask& task_;
  const PlainSource& source_;
  TupleDesc descriptor_;
  RowMarks* rest_;
  MemoryContext context_ = make_context();
  MemoryContext scratch_ = in_context(context_, make_context);
  PageReader pages_;
  VersionReader stored_;
  Vector<int> key_places_;
  SharedBytes shared_;
  Vector<bool> is_alike_;  // for each leaf
  Row key_;
  Row stored_row_;

  // The source row that is being compared, in the table's layout.
  SourceRow row_;
  std::optional<Datum> last_date_;

  // Rows are compared a batch at a time. It is small while they follow the table's order. Once they do not, it is
  // large and gets sorted, so that pages are not visited at random.
  std::span<char> batch_;
  Waiting* waiting_ = nullptr;
  std::size_t used_ = 0;
  std::size_t count_ = 0;
  std::size_t large_batch_;
  bool sorts_ = false;
  std::size_t found_ = 0;
  bool found_none_ = false;  // or next to none, in the last batch
  Matched matched_;
};

}  // namespace zipper
