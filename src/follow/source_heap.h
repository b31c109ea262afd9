// Reads the rows of a followed table in its history's layout, past all rights and policies.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Whether the history can take the values of this column of the source, which are copied without a cast.
bool has_place_for(const Table& history, const FormData_pg_attribute& column);
// The first column that is followed and has no place, or nullptr.
const char* column_without_place(Oid source, const Table& history);

// The followed table itself, or one of its partitions.
class SourceHeap {
 public:
  // Refuses (55000) a history that has no place for some column.
  SourceHeap(Relation heap, const Table& history);

  // The history's other columns are NULL. The row lasts as long as the slot's.
  Row read(TupleTableSlot* slot) const;
  // Such a reader has executor state, and must not outlast the statement.
  bool computes_values() const { return expressions_ != nullptr; }
  int history_column(AttrNumber attribute) const { return columns_[attribute - 1]; }

 private:
  // The heap holds no value for it.
  struct VirtualColumn {
    int column;
    ExprState* expression;
  };

  const Table& history_;
  Vector<int> columns_;
  Vector<VirtualColumn> virtual_columns_;
  ExprContext* expressions_ = nullptr;
};

// Visits each heap of the source, opened.
void for_each_heap(Oid source, Callback<Relation> visit);
// Visits every row. What the call allocates is freed.
void scan_source(const Table& history, Snapshot snapshot, Callback<Row> visit, bool skips_own_writes = false);

}  // namespace zipper
