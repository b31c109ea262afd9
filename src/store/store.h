// A tracked table opened for one statement: its heaps, and the executor state that writing to them needs.
#pragma once

#include "store/leaf.h"

namespace zipper {

struct StoredVersion {
  Row row;
  Period period;
  Leaf* leaf;
  ItemPointerData tid;
  // The command that wrote it, if this transaction did.
  CommandId written_by = InvalidCommandId;

  bool is_own() const { return written_by != InvalidCommandId; }
};

class Store {
 public:
  // The caller has locked the table. `lock` is for the partitions and indexes that this opens.
  Store(const Table& table, LOCKMODE lock);
  void close();

  const Table& table() const { return table_; }
  EState* estate() const { return estate_; }
  // Its triggers, and those of the leaves, lack zipper's own: only the writes made here go past them.
  ResultRelInfo* root() const { return root_; }
  // What the executor takes for the columns that an update sets.
  void set_updated_columns(Bitmapset* columns) const { *updated_columns_ = columns; }

  Leaf& leaf(Oid relation);
  std::span<Leaf* const> all_leaves();
  // Those that may hold a version which ends at or after `from`. It opens no others.
  std::span<Leaf* const> leaves_from(Time from);
  // For as long as no other store is opened for writing, a leaf that is empty then stays so, unless a row is routed to
  // it. Partitions are often made years ahead, and leaves_from() leaves those out.
  void expect_no_other_writer();
  std::span<Leaf* const> open_leaves() const { return leaves_; }
  // Where the row belongs.
  Leaf& route(Row row);
  // Where the key's current version belongs.
  Leaf& route_current(Row key);
  // Whether closing a version may move it to another partition.
  bool is_partitioned_by_end() const { return by_end_; }

  // The column's default, which for a surrogate is a new id.
  NullableDatum default_value(int column);

  // A guess that the next key to be locked has never had a version, like the one before.
  bool expects_new_key = false;

 private:
  ResultRelInfo* open_result(Relation relation) const;
  std::size_t place_of(Oid relation) const;

  const Table& table_;
  LOCKMODE lock_;
  EState* estate_;
  Bitmapset** updated_columns_ = nullptr;
  ResultRelInfo* root_ = nullptr;
  Vector<Leaf*> leaves_;
  Vector<Leaf*> by_oid_;
  std::optional<uint64> alone_at_;
  // What leaves_from() has last found, if that still holds.
  Time listed_from_ = kDawn;
  Vector<Leaf*> listed_;
  bool all_open_ = false;
  bool by_end_ = false;

  ModifyTableState* routing_statement_ = nullptr;
  PartitionTupleRouting* routing_ = nullptr;
  TupleTableSlot* routing_slot_ = nullptr;
  ExprState** defaults_ = nullptr;
};

// How many stores this connection has opened for writing.
uint64 stores_opened_to_write();

}  // namespace zipper
