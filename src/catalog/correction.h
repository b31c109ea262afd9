// New values for some columns, as zipper_correct takes them: '{"price": 12}'.
#pragma once

#include "catalog/table.h"

namespace zipper {

struct Correction {
  Vector<Column> columns;
  Row values;

  // The row itself if it already has the values.
  Row applied_to(const Table& table, Row row) const;
  // In the current memory context.
  Correction clone(const Table& table) const;

  // To travel through a sort: puts the values into `row`, and returns a bytea that says which columns those are.
  Datum pack_into(const Table& table, Row row) const;
  // nullptr for NULL.
  static const Correction* unpack(const Table& table, Row row, NullableDatum columns);
};

// Whether it holds a value of a single version.
inline bool is_correctable(const Column& column) {
  return column.kind == ColumnKind::kCompared || column.kind == ColumnKind::kIgnored;
}

// Refuses a column that the table lacks (42703), and one that holds no value of a single version (22023).
Correction parse_correction(const Table& table, Datum json);

}  // namespace zipper
