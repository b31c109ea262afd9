// What can be wrong with a key's versions when something other than zipper wrote them, and the cure.
#pragma once

#include "core/timeline.h"

namespace zipper::core {

enum class Problem : std::uint8_t { kDuplicateCurrent, kOverlap, kInverted };

struct Finding {
  Problem problem;
  std::int32_t version;
  // The version that it collides with, or kNoVersion.
  std::int32_t other;
  // The version's period after repair. Empty if it cannot be kept.
  Period repaired;
};

// `periods` are sorted by start, then by end. Of versions that start together the last one is kept; any other
// overlapping version ends where the next begins.
Vector<Finding> diagnose(std::span<const Period> periods);

}  // namespace zipper::core
