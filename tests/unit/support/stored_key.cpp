#include "support/stored_key.h"

#include <gtest/gtest.h>

#include <map>

namespace zipper::core::test {
namespace {

std::vector<Version> require_sound(const std::map<int, Version>& rows) {
  std::vector<Version> versions;
  versions.reserve(rows.size());
  for (const auto& [index, version] : rows) versions.push_back(version);
  std::ranges::sort(versions, {}, [](const Version& version) { return version.period.start; });
  Time previous_end = kDawn;
  for (const Version& version : versions) {
    EXPECT_FALSE(version.period.is_empty()) << list(versions);
    EXPECT_TRUE(previous_end <= version.period.start) << list(versions);
    previous_end = version.period.end;
  }
  return versions;
}

}  // namespace

std::vector<Version> apply_edits(std::span<const Version> versions, std::span<const Edit> edits) {
  std::map<int, Version> rows;
  int next = 0;
  for (const Version& version : versions) rows[next++] = version;
  for (const auto& [kind, run] : edits) {
    if (kind == Edit::Kind::kRemove) rows.erase(run.version);
    if (kind == Edit::Kind::kSet) rows.at(run.version) = {run.period, run.value};
    if (kind == Edit::Kind::kInsert) rows[next++] = {run.period, run.value};
    require_sound(rows);
  }
  return require_sound(rows);
}

StoredKey& StoredKey::load(const std::string& observations, const std::vector<int>& snapshots) {
  Vector<Time> times;
  for (const int day : snapshots) times.push_back(Time{day});
  take_in(parse_observations(observations), times);
  return *this;
}

StoredKey& StoredKey::write_undated(const std::string& value, int clock) {
  const Observation observation{Time{clock}, add_value(value), false};
  take_in({&observation, 1}, {});
  return *this;
}

StoredKey& StoredKey::roll_back_to(int day) {
  const std::span<const Version> tail = versions_from(Time{day});
  replace(tail, roll_back(tail, Time{day}));
  forget_evidence({Time{day + 1}, kNever});
  return *this;
}

StoredKey& StoredKey::retract(int day) {
  const Observation retraction{Time{day}, kRetracted, false};
  forget_evidence({Time{day}, Time{day + 1}});
  take_in({&retraction, 1}, {});
  return *this;
}

std::string StoredKey::outcomes() const {
  return list(outcomes_, [](Outcome outcome) { return spell(outcome.change) + " " + spell(outcome.at); });
}

Time StoredKey::evidence_after(Time time) {
  ++evidence_lookups_;
  const auto first_in = [&](const std::set<Time>& times) {
    const auto found = times.upper_bound(time);
    return found == times.end() ? kNever : *found;
  };
  return std::min(first_in(sightings_), first_in(snapshots_));
}

// No more than the rules ask for.
std::span<const Version> StoredKey::versions_from(Time time) const {
  return {std::ranges::lower_bound(versions_, time, {}, [](const Version& version) { return version.period.end; }),
          versions_.end()};
}

void StoredKey::take_in(std::span<const Observation> observations, std::span<const Time> snapshots) {
  const std::span<const Version> tail = versions_from(std::min(observations.empty() ? kNever : observations.front().at,
                                                               snapshots.empty() ? kNever : snapshots.front()));
  evidence_lookups_ = 0;
  const Plan plan = observe(tail, observations, snapshots, *this);
  replace(tail, plan.runs);
  sightings_.insert(plan.sightings.begin(), plan.sightings.end());
  snapshots_.insert(snapshots.begin(), snapshots.end());
  outcomes_ = plan.outcomes;
}

void StoredKey::replace(std::span<const Version> tail, std::span<const Run> runs) {
  origins_ = list(runs, [&](const Run& run) { return run.version == kNoVersion ? "new" : spell(tail[run.version]); });
  const Vector<Edit> edits = edits_between(tail, runs);
  edits_ = edits.size();
  const std::vector<Version> edited = apply_edits(tail, edits);
  versions_.resize(versions_.size() - tail.size());
  versions_.insert(versions_.end(), edited.begin(), edited.end());
}

void StoredKey::forget_evidence(Period period) {
  const auto is_within = [&](Time time) { return period.contains(time); };
  std::erase_if(sightings_, is_within);
  std::erase_if(snapshots_, is_within);
}

}  // namespace zipper::core::test
