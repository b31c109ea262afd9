// The changes that a transaction has made to one followed table. They name rows by their place, and hold no values.
#pragma once

#include "pg/memory.h"

namespace zipper {

struct Change {
  enum class Kind : std::uint8_t {
    // The row at `tid` was inserted, or is what an UPDATE left.
    kNewRow,
    // Likewise, where it has the key of a row that was there before the transaction.
    kUpdatedRow,
    // The row at `tid` was deleted, or its successor may have another key.
    kLostRow,
    // Any row may have changed.
    kAllRows,
    kSourceDropped,
  };

  ItemPointerData tid;
  Kind kind;
  int32 heap;
  int32 author;
  CommandId command;

  bool names_row() const { return kind != Kind::kAllRows && kind != Kind::kSourceDropped; }
};

// The followed table or one of its partitions. A new file voids the places of its rows.
struct ChangedHeap {
  Oid relation;
  Oid file;

  bool operator==(const ChangedHeap&) const = default;
};

struct Author {
  Oid role;
  bool is_restricted;
  const char* search_path;
  // nullptr unless the history records them.
  const char* actor;
  const char* note;
};

// All lists of a transaction share a part of work_mem, and keep what does not fit in temporary files.
class Changes {
 public:
  // `room` counts down the changes that may yet stay in memory.
  explicit Changes(int64* room) : room_(room) {}
  void close();

  // The places to put into a Change.
  int32 place_of(ChangedHeap heap);
  int32 place_of(const Author& author);
  std::span<const ChangedHeap> heaps() const { return heaps_; }
  Author author(int32 place) const { return authors_[place]; }

  void push_back(Change change);
  void truncate(int64 size);
  int64 size() const { return size_; }
  Change operator[](int64 index) const;

 private:
  void seek(int64 index) const;

  MemoryContext context_ = CurrentMemoryContext;
  int64* room_;
  int64 size_ = 0;
  Vector<Change> first_;
  BufFile* rest_ = nullptr;
  Vector<ChangedHeap> heaps_;
  Vector<Author> authors_;
};

}  // namespace zipper
