#include "core/plan.h"

#include <algorithm>

#include "core/periods.h"

namespace zipper::core {
namespace {

// A row that only scheduled observations follow is as new as an undated one, for the columns that open no version.
std::span<const Observation> as_of_clock(std::span<const Version> versions, std::span<const Observation> observations,
                                         Time clock, KeyFacts& facts) {
  if (observations.empty() || observations.back().at > clock) return observations;
  const Time at = observations.back().at;
  const Time next = std::min(facts.evidence_after(at), stretch_at(versions, at).period.end);
  if (next <= clock || next == kNever) return observations;
  Vector<Observation> marked;
  for (const Observation& observation : observations) marked.push_back(observation);
  marked.back().dated = false;
  return marked;
}

// The period that is in force has the newest values of the columns that open no version, whatever comes after it.
void keep_present_values(Plan& plan, std::span<const Version> periods, Time present, Values& values) {
  const ValueId newest = stretch_at(periods, present).value;
  if (newest == kAbsent) return;
  for (Run& run : plan.runs) {
    run.value = values.take(run.value, Uncompared::kOverwritten, newest);
    if (run.period.contains(present)) run.value = values.take(run.value, Uncompared::kIgnored, newest);
  }
}

}  // namespace

// What is scheduled is not newer than an undated write, so the plan has the last word there.
void keep_recalled_values(Plan& plan, std::span<const Observation> recalled, bool with_overwritten, Clock clock,
                          Values& values) {
  if (recalled.empty() || !values.has_uncompared()) return;
  ValueId newest = kAbsent;
  for (Run& run : plan.runs) {
    const auto beyond = std::ranges::lower_bound(recalled, run.period.end, {}, &Observation::at);
    const Observation* last = beyond != recalled.begin() ? &*(beyond - 1) : nullptr;
    const bool is_known = last != nullptr && last->at >= run.period.start && last->value >= ValueId{0} &&
                          (!clock.has_horizon || last->at <= clock.present);
    newest = is_known ? last->value : kAbsent;
    if (is_known) run.value = values.take(run.value, Uncompared::kIgnored, newest);
  }
  if (!with_overwritten || newest == kAbsent) return;
  for (Run& run : plan.runs) run.value = values.take(run.value, Uncompared::kOverwritten, newest);
}

Plan plan_observations(std::span<const Version> versions, std::span<const Observation> observations,
                       std::span<const Time> snapshots, Clock clock, KeyFacts& facts, Values& values) {
  Plan plan = observe(versions, observations, snapshots, facts);
  if (plan.runs.empty() || !values.has_uncompared()) return plan;
  if (clock.has_horizon) observations = as_of_clock(versions, observations, clock.present, facts);
  keep_newest_values(plan, versions, observations, facts, values);
  return plan;
}

Plan plan_periods(std::span<const Version> versions, std::span<const Version> periods, Clock clock, KeyFacts& facts,
                  Values& values) {
  Plan plan = replace_periods(versions, periods, facts);
  if (!plan.runs.empty() && values.has_uncompared()) {
    Vector<Observation> starts;
    for (const auto [period, value] : periods) starts.push_back({period.start, value, true});
    keep_newest_values(plan, versions, starts, facts, values);
    keep_present_values(plan, periods, clock.present, values);
  }
  drop_sightings(plan.sightings, superseded_by(periods, clock));
  return plan;
}

Plan plan_correction(std::span<const Version> versions, Period corrected, std::span<const Version> parts, Clock clock,
                     KeyFacts& facts, Values& values) {
  Plan plan = replace_periods(versions, parts, facts);
  drop_sightings(plan.sightings, superseded_by(corrected, clock));
  // The last version keeps its ignored values, the newest, even where it joins an earlier one.
  if (!plan.runs.empty() && plan.runs.back().period.end == versions.back().period.end &&
      plan.runs.back().period.start < versions.back().period.start) {
    plan.runs.back().value = values.take(plan.runs.back().value, Uncompared::kIgnored, versions.back().value);
  }
  return plan;
}

Plan plan_compaction(std::span<const Version> versions, KeyFacts& facts, Values& values) {
  Plan plan;
  for (std::int32_t index = 0; index < std::ssize(versions); ++index) {
    const auto [period, value] = versions[index];
    Run* last = plan.runs.empty() ? nullptr : &plan.runs.back();
    if (last == nullptr || last->period.end != period.start || !facts.same(last->value, value)) {
      plan.runs.push_back({period, value, index});
      continue;
    }
    last->period.end = period.end;
    for (const Uncompared columns : {Uncompared::kIgnored, Uncompared::kOverwritten})
      last->value = values.take(last->value, columns, value);
    plan.sightings.push_back(period.start);
  }
  return plan;
}

Vector<Period> superseded_by(std::span<const Version> periods, Clock clock) {
  Vector<Period> superseded;
  for (const auto [period, value] : clock.has_horizon ? periods : std::span<const Version>()) {
    if (period.end > clock.present) superseded.push_back({std::max(period.start, clock.present) + 1, period.end});
  }
  return superseded;
}

Vector<Period> superseded_by(Period corrected, Clock clock) {
  Vector<Period> superseded;
  if (clock.has_horizon && corrected.end > clock.present) {
    superseded.push_back(
        {std::max(corrected.start, clock.present + 1), corrected.is_open() ? kNever : corrected.end + 1});
  }
  return superseded;
}

void drop_sightings(Vector<Time>& sightings, std::span<const Period> superseded) {
  const auto is_superseded = [&](Time time) {
    const auto found = std::ranges::upper_bound(superseded, time, {}, &Period::end);
    return found != superseded.end() && found->contains(time);
  };
  sightings.erase_if(is_superseded);
}

}  // namespace zipper::core
