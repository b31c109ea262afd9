#include "core/uncompared.h"

#include <algorithm>

namespace zipper::core {
namespace {

void take(Run& run, Uncompared columns, ValueId from, Values& values) {
  run.value = values.take(run.value, columns, from);
}

// Of equal neighbours that join, the first lives on, but the last has the newest ignored values.
void keep_last_joined(Run& run, std::span<const Version> versions, KeyFacts& facts, Values& values) {
  auto version =
      std::ranges::lower_bound(versions, run.period.end, {}, [](const Version& v) { return v.period.start; });
  while (version != versions.begin() && (--version)->period.start > run.period.start) {
    if (!facts.same(version->value, run.value)) continue;
    take(run, Uncompared::kIgnored, version->value, values);
    return;
  }
}

// An undated write is the newest, even where later observations are scheduled.
const Observation* last_if_undated(std::span<const Observation> observations) {
  if (observations.empty()) return nullptr;
  const Observation& last = observations.back();
  return last.dated || last.value == kAbsent || last.value == kRetracted ? nullptr : &last;
}

}  // namespace

void keep_newest_values(Plan& plan, std::span<const Version> versions, std::span<const Observation> observations,
                        KeyFacts& facts, Values& values) {
  const Observation* newest = nullptr;
  for (Run& run : plan.runs) {
    newest = newest_within(run.period, versions, observations, facts);
    if (newest == nullptr) keep_last_joined(run, versions, facts, values);
    if (newest != nullptr) take(run, Uncompared::kIgnored, newest->value, values);
  }
  if (const Observation* undated = last_if_undated(observations); undated != nullptr && undated != newest) {
    newest = undated;
    for (Run& run : plan.runs) {
      if (run.period.contains(undated->at)) take(run, Uncompared::kIgnored, undated->value, values);
    }
  }
  if (newest != nullptr || !versions.empty()) {
    const ValueId from = newest != nullptr ? newest->value : versions.back().value;
    for (Run& run : plan.runs) take(run, Uncompared::kOverwritten, from, values);
  }
}

}  // namespace zipper::core
