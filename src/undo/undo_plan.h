// The loads that an undo winds back, and which of them count afterwards.
#pragma once

#include "apply/key_writes.h"

namespace zipper {

struct UndoPlan {
  // The loads come oldest first.
  std::span<ListedLoad> loads;
  // The load that stops or starts counting, and so the one whose keys may change. It is the target, unless that is an
  // undo.
  ListedLoad* root;
  // No load touched anything that ends earlier.
  Time from;

  // As places_of_forgetting().
  std::span<const int64> forgetting{};
};

// Refuses a load that cannot be undone, whatever its keys. `undo` is the new load, which is the journal's last unless
// this is a dry run.
UndoPlan plan_undo(const Table& table, Snapshot snapshot, int64 target, int64 undo);

// 55000. `detail` says what the later load has to do with it.
[[noreturn]] void refuse_for_later(const Table& table, int64 target, const JournalLoad& later, const char* detail);

}  // namespace zipper
