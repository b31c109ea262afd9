// The rules for writes that bring an explicit period: they replace what a key held within it, and leave the rest.
#pragma once

#include "core/timeline.h"

namespace zipper::core {

// Each of `periods` is a version that is yet to be written, or with the value kAbsent a gap. They are sorted and do
// not overlap. `versions` must hold every version that touches one of them.
//
// Each start counts as an observation even if nothing changes there.
Plan replace_periods(std::span<const Version> versions, std::span<const Version> periods, KeyFacts& facts);

// The parts of the versions that lie within the period. A correction replaces these, and so fills no gap.
Vector<Version> parts_within(std::span<const Version> versions, Period period);

// The version in force at `time`. In a gap its value is kAbsent, and its period runs from `time` to the gap's end.
Version stretch_at(std::span<const Version> versions, Time time);
// For a time in a gap: the end of the version before it, or kDawn.
Time gap_start(std::span<const Version> versions, Time time);

}  // namespace zipper::core
