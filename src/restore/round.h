// Makes the pending writes of several tables, in an order that their constraints allow.
#pragma once

#include "restore/foreign_keys.h"
#include "restore/pending.h"

namespace zipper {

// What stays the same from one round of writes to the next.
struct WriteOrder {
  WriteOrder(std::span<const Target> targets, std::span<const ForeignKey> keys);

  std::span<const ForeignKey> keys;
  // Places in `targets`, as parents_first() gives them.
  Vector<Vector<std::size_t>> groups;
  // For each target, whether it has triggers of the user's.
  Vector<bool> has_triggers;
  // Whether a write can change other rows or values than its own.
  bool has_side_effects = false;
};

// Returns the number of rows written. Adds to `overruled` those to which a trigger gave other values than the update's.
int64 write_round(Workspace& workspace, const WriteOrder& order, std::span<const Pending> plan, RowSet& overruled);

}  // namespace zipper
