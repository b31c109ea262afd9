// Takes one load out of a table's history. core/undo.h has the rule.
#pragma once

#include "undo/repeats.h"

namespace zipper {

struct UndoResult {
  std::optional<int64> undo_id;
  int64 keys_changed;
  // Complete only if no key has changed.
  Repeats repeats;
};

// The table has a journal. The caller owns it and holds the lock of lock_for_bulk().
UndoResult undo(const Table& table, int64 load, bool dry_run);

}  // namespace zipper
