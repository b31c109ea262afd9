// Finds the columns that are empty throughout a load, and counts the keys whose values they would blank. An export that
// has lost a column looks like that. Empty is NULL, or text without characters.
#pragma once

#include "apply/key_history.h"
#include "merge/guard.h"

namespace zipper {

class BlankColumns {
 public:
  BlankColumns(const Table& table, std::span<const Column> supplied);

  // For each row of the source that is no deletion.
  void note_row(Row row) {
    if (!columns_.empty()) drop_those_with_values(row);
  }
  // For each key, between its plan and its edits.
  void note_key(const KeyHistory& history);

  std::span<const BlankCount> counts() const { return columns_; }

 private:
  void drop_those_with_values(Row row);
  bool is_empty(int column, Row row) const;

  bool* is_text_;
  Vector<BlankCount> columns_;
};

}  // namespace zipper
