// Matches a source's columns to a tracked table's, by name.
#pragma once

#include "catalog/table.h"
#include "merge/options.h"

namespace zipper {

struct Mapping {
  // Refuses (42703) a column that only one side has, unless an option allows it.
  Mapping(const Table& table, Relation source, const MergeOptions& options);

  struct Pair {
    int from;
    int to;
  };
  Vector<Pair> keys;
  Vector<Pair> data;
  int date_column = kNoColumn;
  int end_column = kNoColumn;
  int fault_column = kNoColumn;
  int deleted_column = kNoColumn;
  Vector<int> sequence_columns;
  // Whether a column of the source is any of these.
  bool reads(int column) const;

  // The table's data columns, by whether a source row says anything about them.
  Vector<Column> supplied;
  Vector<Column> lacking;
  // Those of `supplied` that missing_columns makes NULL.
  Vector<Column> nulled;
};

// Gives the table the source's further columns, if the options ask for that.
void add_extra_columns(const Table& table, const MergeOptions& options);
// Locks it until the transaction ends. Refuses (22023) what cannot be read.
Relation open_source(Oid source);

}  // namespace zipper
