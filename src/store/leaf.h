// One heap that holds versions: the tracked table itself, or one of its partitions.
#pragma once

#include "catalog/table.h"

namespace zipper {

class Leaf {
 public:
  // `result` is open, with its indexes.
  Leaf(const Table& table, ResultRelInfo* result, EState* estate);
  void close();

  ResultRelInfo* result() const { return result_; }
  Relation relation() const { return result_->ri_RelationDesc; }

  // `into` points into the tuple. Its dropped columns are left as they are.
  void deform(HeapTupleHeader tuple, Row into) const;
  Row read(TupleTableSlot* slot) const;
  void fill(TupleTableSlot* slot, Row row) const;
  HeapTuple form(Row row);
  TupleTableSlot* make_slot() const;
  // Two slots for passing use.
  TupleTableSlot* read_slot();
  TupleTableSlot* write_slot();

  // Positions the index on the key's versions, or only on its current one. Read them backwards, newest first.
  void seek(Row key, bool only_current, Snapshot snapshot);
  // Puts the next of them into read_slot().
  bool next(ScanDirection direction);

  // Rows that wait to be inserted together; the first `waiting` of the slots.
  Vector<TupleTableSlot*> batch;
  std::size_t waiting = 0;

 private:
  struct Field {
    int16 length;
    int16 column;  // of the table, or kNoColumn
    uint8 alignment;
    bool by_value;
  };

  void begin_seeking(Snapshot snapshot);

  const Table& table_;
  ResultRelInfo* result_;
  EState* estate_;
  std::span<Field> fields_;
  TupleTableSlot* read_slot_ = nullptr;
  TupleTableSlot* write_slot_ = nullptr;
  IndexScanDesc scan_ = nullptr;
  ScanKey scan_keys_ = nullptr;
};

// One for each column of a B-tree, without their values.
ScanKey equality_keys(Relation index);
// Whether it is a unique index on the key and the end column, which finds a key's versions in time order.
bool is_version_index(const Table& table, Relation heap, Relation index);

}  // namespace zipper
