#include "core/periods.h"

#include <algorithm>
#include <cassert>

namespace zipper::core {
namespace {

// Within an explicit period, no earlier load has a say.
class WithoutEvidence final : public KeyFacts {
 public:
  explicit WithoutEvidence(KeyFacts& facts) : facts_(facts) {}

  bool same(ValueId left, ValueId right) override { return facts_.same(left, right); }
  Time evidence_after(Time /*time*/) override { return kNever; }
  // The observations within a period and at its end only shape it. Nothing was seen then.
  bool sights_undated() override { return false; }

 private:
  KeyFacts& facts_;
};

std::span<const Version> ending_after(std::span<const Version> versions, Time time) {
  return {std::ranges::upper_bound(versions, time, {}, [](const Version& each) { return each.period.end; }),
          versions.end()};
}

}  // namespace

// A period is observed at its start and at each boundary within it. At its end, what was stored is observed again.
Plan replace_periods(std::span<const Version> versions, std::span<const Version> periods, KeyFacts& facts) {
  Vector<Observation> observations;
  for (const auto [period, value] : periods) {
    assert(!period.is_empty() && (observations.empty() || observations.back().at <= period.start));
    if (!observations.empty() && observations.back().at == period.start) observations.truncate(observations.size() - 1);
    observations.push_back({period.start, value, true});
    for (const Version& part : parts_within(versions, period)) {
      for (const Time boundary : {part.period.start, part.period.end}) {
        if (boundary > observations.back().at && boundary < period.end)
          observations.push_back({boundary, value, false});
      }
    }
    if (!period.is_open()) observations.push_back({period.end, stretch_at(versions, period.end).value, false});
  }
  WithoutEvidence alone(facts);
  return observe(versions, observations, {}, alone);
}

Vector<Version> parts_within(std::span<const Version> versions, Period period) {
  Vector<Version> parts;
  for (const Version& version : ending_after(versions, period.start)) {
    if (version.period.start >= period.end) break;
    parts.push_back({version.period.intersection(period), version.value});
  }
  return parts;
}

Version stretch_at(std::span<const Version> versions, Time time) {
  const std::span<const Version> later = ending_after(versions, time);
  if (!later.empty() && later.front().period.contains(time)) return later.front();
  return {{time, later.empty() ? kNever : later.front().period.start}, kAbsent};
}

Time gap_start(std::span<const Version> versions, Time time) {
  const std::size_t ended = versions.size() - ending_after(versions, time).size();
  return ended == 0 ? kDawn : versions[ended - 1].period.end;
}

}  // namespace zipper::core
