// The loads that an undo winds back, and which of them count afterwards.
#pragma once

#include "core/gap.h"
#include "core/undo.h"
#include "journal/loads.h"

namespace zipper {

struct PlannedLoad {
  // The load lacks its role, actor and note.
  JournalLoad load;
  core::KeyWrite::Kind kind;
  bool counts;
  // What holds for all rows of a merge, once its steps have been read.
  const core::Gap* source_gaps = nullptr;
  std::optional<Time> present{};

  // Whether it speaks of keys for which it has no step.
  bool is_wide() const { return load.reach != kDawn && !load.is("prune"); }
};

struct UndoPlan {
  // The loads come oldest first.
  std::span<PlannedLoad> loads;
  // The load that stops or starts counting, and so the one whose keys may change. It is the target, unless that is an
  // undo.
  PlannedLoad* root;
  // No load touched anything that ends earlier.
  Time from;

  // The places of the rollbacks and retracts that count, which speak of every key.
  std::span<const int64> forgetting{};
};

// Refuses a load that cannot be undone, whatever its keys. `undo` is the new load, which is the journal's last unless
// this is a dry run.
UndoPlan plan_undo(const Table& table, Snapshot snapshot, int64 target, int64 undo);

// 55000. `detail` says what the later load has to do with it.
[[noreturn]] void refuse_for_later(const Table& table, int64 target, const JournalLoad& later, const char* detail);

}  // namespace zipper
