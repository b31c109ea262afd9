#include "core/timeline.h"

#include <algorithm>
#include <cassert>

namespace zipper::core {
namespace {

// What a key holds from some time on, and the stored version that it comes from.
struct State {
  ValueId value = kAbsent;
  std::int32_t version = kNoVersion;
};

// Walks forward through the times at which the new timeline can change, and skips all others.
class Timeline {
 public:
  Timeline(std::span<const Version> versions, std::span<const Observation> observations,
           std::span<const Time> snapshots, KeyFacts& facts)
      : versions_(versions), observations_(observations), snapshots_(snapshots), facts_(facts) {}

  Plan run() {
    for (Time time = std::min(next_observation(), versions_.empty() ? kNever : versions_.front().period.start);
         time != kNever; time = next_time(time)) {
      visit(time);
    }
    inherit_replaced_versions();
    return plan_;
  }

 private:
  bool same(ValueId left, ValueId right) const {
    return left == right || (left != kAbsent && right != kAbsent && facts_.same(left, right));
  }

  Time next_observation() const { return observations_.empty() ? kNever : observations_.front().at; }

  Time next_time(Time time) {
    Time next = next_observation();
    if (cursor_ < versions_.size()) {
      const Period period = versions_[cursor_].period;
      next = std::min(next, period.start > time ? period.start : period.end);
    }
    if (state_.value != kAbsent) next = std::min(next, first_after(snapshots_, time));
    // A new value holds only until an earlier load saw the key again.
    resumes_at_ = diverged_ ? facts_.evidence_after(time) : kNever;
    if (diverged_ && (state_.value == kAbsent) != (stored_at(time).value == kAbsent)) {
      resumes_at_ = std::min(resumes_at_, facts_.key_list_after(time));
    }
    return std::min(next, resumes_at_);
  }

  State stored_at(Time time) {
    while (cursor_ < versions_.size() && versions_[cursor_].period.end <= time) ++cursor_;
    if (cursor_ == versions_.size() || versions_[cursor_].period.start > time) return {};
    return {versions_[cursor_].value, static_cast<std::int32_t>(cursor_)};
  }

  bool is_stored_boundary(Time time) const {
    return (cursor_ < versions_.size() && versions_[cursor_].period.start == time) ||
           (cursor_ > 0 && versions_[cursor_ - 1].period.end == time);
  }

  // What the key holds at a time, before the new observations of that time are considered.
  struct Standing {
    State state;
    bool diverged;
  };

  // A new value holds until the next time at which an earlier load saw the key.
  Standing standing_at(Time time, State stored, bool boundary) const {
    const bool back_to_stored = !diverged_ || boundary || time == resumes_at_;
    return back_to_stored ? Standing{stored, false} : Standing{state_, true};
  }

  const Observation* take_observation(Time time) {
    if (next_observation() != time) return nullptr;
    const Observation* observation = &observations_.front();
    observations_ = observations_.subspan(1);
    return observation;
  }

  // A snapshot without an observation of the key says that it is absent, and a retraction that nothing changed.
  State seen_by(const Observation* observation) const {
    if (observation == nullptr) return {};
    return observation->value == kRetracted ? state_ : State{observation->value, kNoVersion};
  }

  // In a table of dates, all of a day's undated writes share one.
  bool needs_sighting(const Observation* observation) {
    if (observation == nullptr || observation->dated) return observation != nullptr;
    return facts_.sights_undated() && !facts_.is_sighted_at(observation->at);
  }

  void visit(Time time) {
    const State stored = stored_at(time);
    const bool boundary = is_stored_boundary(time);
    const bool snapshot = std::binary_search(snapshots_.begin(), snapshots_.end(), time);
    const Observation* observation = take_observation(time);

    Standing next = standing_at(time, stored, boundary);
    if (observation != nullptr || snapshot) {
      const State seen = seen_by(observation);
      const bool diverged = !same(seen.value, stored.value);
      const bool changed = next.diverged ? !same(seen.value, next.state.value) : diverged;
      if (changed || observation != nullptr) {
        plan_.outcomes.push_back({time, classify(next.state.value, seen.value, changed)});
      }
      next = {diverged ? seen : stored, diverged};
    }

    const bool retracted = observation != nullptr && observation->value == kRetracted;
    const bool cut = append(time, next.state, next.diverged || retracted);
    if (!retracted && leaves_sighting(cut, snapshot) && (boundary || needs_sighting(observation)))
      plan_.sightings.push_back(time);
    state_ = next.state;
    diverged_ = next.diverged;
  }

  // Continues the new timeline with `next`, and tells whether that leaves a boundary at `time`.
  bool append(Time time, State next, bool touched) {
    // Equal neighbours that were stored so, and that nothing touched, stay apart.
    const bool untouched = !touched && !diverged_;
    const bool continues = untouched ? next.version == state_.version : same(state_.value, next.value);
    if (!continues) {
      if (state_.value != kAbsent) plan_.runs.back().period.end = time;
      if (next.value != kAbsent) plan_.runs.push_back({{time, kNever}, next.value, kNoVersion});
    }
    // A stored version lives on in the first run that holds a part of it.
    if (next.version > last_inherited_ && plan_.runs.back().version == kNoVersion) {
      plan_.runs.back().version = last_inherited_ = next.version;
      plan_.runs.back().value = next.value;
    }
    return !continues;
  }

  // A version whose values were wholly replaced lives on in the run that starts where it started.
  void inherit_replaced_versions() {
    const Run* heir = plan_.runs.begin();
    Run* run = plan_.runs.begin();
    for (std::int32_t version = 0; version < std::ssize(versions_); ++version) {
      while (heir != plan_.runs.end() && heir->version < version) ++heir;
      if (heir != plan_.runs.end() && heir->version == version) continue;
      const Time start = versions_[version].period.start;
      while (run != plan_.runs.end() && run->period.start < start) ++run;
      if (run != plan_.runs.end() && run->period.start == start && run->version == kNoVersion) run->version = version;
    }
  }

  std::span<const Version> versions_;
  std::span<const Observation> observations_;
  std::span<const Time> snapshots_;
  KeyFacts& facts_;

  Plan plan_;
  std::size_t cursor_ = 0;  // the first stored version that has not ended
  State state_;
  bool diverged_ = false;  // state_ differs from what is stored for the same time
  Time resumes_at_ = kNever;
  std::int32_t last_inherited_ = kNoVersion;
};

}  // namespace

Plan observe(std::span<const Version> versions, std::span<const Observation> observations,
             std::span<const Time> snapshots, KeyFacts& facts) {
  assert(std::ranges::adjacent_find(observations, std::ranges::greater_equal{}, &Observation::at) ==
         observations.end());
  return Timeline(versions, observations, snapshots, facts).run();
}

Vector<Run> roll_back(std::span<const Version> versions, Time time) {
  Vector<Run> runs;
  for (std::int32_t index = 0; index < std::ssize(versions); ++index) {
    const auto [period, value] = versions[index];
    const Fate fate = fate_in_rollback(period, time);
    if (fate == Fate::kRemoved) break;
    runs.push_back({{period.start, fate == Fate::kReopened ? kNever : period.end}, value, index});
  }
  return runs;
}

Vector<Run> with_version(std::span<const Version> versions, Version added) {
  Vector<Run> runs;
  runs.push_back({added.period, added.value, kNoVersion});
  for (std::int32_t index = 0; index < std::ssize(versions); ++index) {
    const auto [period, value] = versions[index];
    if (!period.overlaps(added.period)) runs.push_back({period, value, index});
  }
  std::ranges::sort(runs, {}, [](const Run& run) { return run.period.start; });
  return runs;
}

const Observation* newest_within(Period period, std::span<const Version> versions,
                                 std::span<const Observation> observations, KeyFacts& facts) {
  const auto beyond = std::ranges::lower_bound(observations, period.end, {}, &Observation::at);
  if (beyond == observations.begin()) return nullptr;
  const Observation& last = *(beyond - 1);
  if (last.at < period.start || last.value == kAbsent || last.value == kRetracted) return nullptr;

  const auto later = std::ranges::upper_bound(versions, last.at, {}, [](const Version& v) { return v.period.start; });
  const bool seen_later =
      (later != versions.end() && later->period.start < period.end) || facts.evidence_after(last.at) < period.end;
  return seen_later ? nullptr : &last;
}

}  // namespace zipper::core
