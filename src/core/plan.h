// A key's new timeline with all its rules applied: those of the compared columns, those of the columns that open no
// version, and those of a table with a horizon. Writes and the replay of an undo both plan through these functions.
#pragma once

#include "core/uncompared.h"

namespace zipper::core {

// The clock that a write goes by.
struct Clock {
  // What starts later is scheduled.
  Time present = kLastTime;
  bool has_horizon = false;
};

// As the value of a recalled observation: the journal does not say what it saw.
inline constexpr ValueId kUnknown{-3};

// Completes a plan of the three below: each version takes its ignored values from the last of the `recalled`
// observations within it. `with_overwritten`, all versions take their overwritten values from the last version's.
void keep_recalled_values(Plan& plan, std::span<const Observation> recalled, bool with_overwritten, Clock clock,
                          Values& values);

// As observe(). An overwritten value reaches only the versions given.
Plan plan_observations(std::span<const Version> versions, std::span<const Observation> observations,
                       std::span<const Time> snapshots, Clock clock, KeyFacts& facts, Values& values);

// As replace_periods(), for rows that have their own ends.
Plan plan_periods(std::span<const Version> versions, std::span<const Version> periods, Clock clock, KeyFacts& facts,
                  Values& values);

// Likewise for a correction. `parts` are those of parts_within(versions, corrected), with their new values.
Plan plan_correction(std::span<const Version> versions, Period corrected, std::span<const Version> parts, Clock clock,
                     KeyFacts& facts, Values& values);

// Joins the neighbours that are equal in the compared columns. A boundary that goes leaves a sighting.
Plan plan_compaction(std::span<const Version> versions, KeyFacts& facts, Values& values);

// A start or an end that a write makes is signed by its actor. Any other keeps the signature of the stored version that
// has it, which this function gives, or else nullptr.
template <typename Stored>
const Stored* signer_of(std::span<const Stored> versions, const Plan& plan, Time Period::*side, Time time) {
  const Outcome* outcome = std::ranges::lower_bound(plan.outcomes, time, {}, &Outcome::at);
  if (outcome != plan.outcomes.end() && outcome->at == time && is_change(outcome->change)) return nullptr;
  const auto found =
      std::ranges::lower_bound(versions, time, {}, [&](const Stored& each) { return each.period.*side; });
  return found != versions.end() && found->period.*side == time ? &*found : nullptr;
}

// In a table with a horizon, explicit periods and corrections replace what was scheduled. These functions give the
// times at which no sighting may stay, as it would end a later undated write where nothing is scheduled any more. An
// explicit period's own start is scheduled, but a correction's ends are not.
Vector<Period> superseded_by(std::span<const Version> periods, Clock clock);
Vector<Period> superseded_by(Period corrected, Clock clock);
void drop_sightings(Vector<Time>& sightings, std::span<const Period> superseded);

}  // namespace zipper::core
