// The writes that turn a key's stored versions into its new timeline.
#pragma once

#include "core/timeline.h"

namespace zipper::core {

struct Edit {
  enum class Kind : std::uint8_t { kRemove, kSet, kInsert };

  Kind kind;
  // The stored version that is removed or set, and what is set or inserted.
  Run run;
};

// Orders the edits as removes, shrinks, extensions, inserts, so that versions never overlap in between and a table's
// immediate constraints hold at every step. A version that both shrinks and extends is set twice.
Vector<Edit> edits_between(std::span<const Version> versions, std::span<const Run> runs);

}  // namespace zipper::core
