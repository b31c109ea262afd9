#include "core/ranking.h"

#include <algorithm>
#include <cassert>

namespace zipper::core {
namespace {

bool ranks_below(RankId left, RankId right, RankFacts& facts) {
  return right != kNoRank && (left == kNoRank || facts.compare(left, right) < 0);
}

RankId higher(RankId left, RankId right, RankFacts& facts) { return ranks_below(left, right, facts) ? right : left; }

// The first of the sorted versions or runs that ends after `time`, if it holds that time.
template <typename Item>
const Item* in_force_at(std::span<const Item> items, Time time) {
  const auto found = std::ranges::upper_bound(items, time, {}, [](const Item& item) { return item.period.end; });
  return found != items.end() && found->period.contains(time) ? &*found : nullptr;
}

Vector<RankStep> with_peak(Vector<RankStep> steps, RankFacts& facts) {
  if (steps.empty()) return steps;
  RankId highest = kNoRank;
  for (const RankStep& step : steps) highest = higher(highest, step.rank, facts);
  for (const RankedVersion& version : facts.versions()) {
    if (rank_within(steps, version.period) == kNoRank) highest = higher(highest, version.own, facts);
  }
  if (ranks_below(steps.back().rank, highest, facts)) steps.push_back({kNever, highest});
  return steps;
}

}  // namespace

Ranking::Ranking(RankFacts& facts) : facts_(facts), latest_(facts.step_until(kNever)) {
  if (latest_.at == kNever) {
    peak_ = latest_.rank;
    latest_ = facts.step_until(kLastTime);
  }
  highest_ = higher(peak_, latest_.rank, facts);
  if (highest_ != kNoRank) return;
  for (const RankedVersion& version : facts.versions()) highest_ = higher(highest_, version.own, facts);
}

bool Ranking::is_below(RankId left, RankId right) { return ranks_below(left, right, facts_); }

RankStep Ranking::stored_until(Time time) { return time >= latest_.at ? latest_ : facts_.step_until(time); }

RankStep Ranking::until(Time time) {
  const NewStep* after = std::ranges::upper_bound(new_steps_, time, {}, &NewStep::at);
  if (after == new_steps_.begin()) return stored_until(time);
  const RankStep added = *(after - 1);
  const RankStep stored = added.at == time ? added : stored_until(time);
  return stored.at > added.at ? stored : added;
}

bool Ranking::loses(RankStep observed, bool dated, const RankedVersion* in_force) {
  if (!dated) {
    if (in_force != nullptr) take_own_rank(*in_force);
    return is_below(observed.rank, highest_);
  }
  const RankStep step = until(observed.at);
  if (step.rank != kNoRank && step.at == observed.at) return is_below(observed.rank, step.rank);
  if (in_force == nullptr) return false;
  // An earlier step counts only if it stands for an observation of this very time.
  return is_below(observed.rank, step.lies_in(in_force->period) ? step.rank : in_force->own) &&
         (in_force->period.start == observed.at || facts_.evidence_after(observed.at + -1) == observed.at);
}

void Ranking::put(NewStep step) {
  assert(step.rank != kNoRank);
  highest_ = higher(highest_, step.rank, facts_);
  const auto place = std::ranges::lower_bound(new_steps_, step.at, {}, &NewStep::at) - new_steps_.begin();
  if (place == std::ssize(new_steps_) || new_steps_[place].at != step.at) new_steps_.insert(place, step);
  new_steps_[place] = step;
}

// A version without a step needs one before its values change or go, as its rank is in those values.
void Ranking::take_own_rank(const RankedVersion& version) {
  if (rank_of(version.period) == kNoRank) put({{version.period.start, version.own}, false, false, true});
}

void Ranking::observe(RankStep observed, bool dated, const RankedVersion* in_force) {
  has_observed_ = true;
  if (in_force != nullptr) take_own_rank(*in_force);
  const RankStep old = until(observed.at);
  const bool repeats = old.rank != kNoRank && facts_.compare(old.rank, observed.rank) == 0;
  const bool replaces = old.rank != kNoRank && old.at == observed.at;
  if (repeats && replaces) return;
  if (in_force != nullptr && !repeats) {
    // The version's next observation may have relied on the old step.
    const Time next = facts_.evidence_after(observed.at);
    if (next < in_force->period.end && until(next).at <= observed.at) put({{next, old.rank}});
  }
  put({observed, repeats && in_force != nullptr, !dated && !replaces});
}

void Ranking::move_over(RankStep moved) {
  const bool is_new = !std::ranges::binary_search(new_steps_, moved.at, {}, &NewStep::at);
  observe(moved, true, nullptr);
  NewStep* step = std::ranges::lower_bound(new_steps_, moved.at, {}, &NewStep::at);
  if (is_new && step != new_steps_.end() && step->at == moved.at) step->is_moved = true;
}

Vector<RankedVersion> Ranking::stored_within(Period period) {
  const std::span<const RankedVersion> versions = facts_.versions();
  Vector<RankedVersion> parts;
  for (Time end = period.end; end > period.start; end = parts.back().period.start) {
    const Time last = end + -1;
    const auto next = std::ranges::upper_bound(versions, last, {}, [](const RankedVersion& v) { return v.period.end; });
    RankedVersion part{{next == versions.begin() ? kDawn : (next - 1)->period.end, end}, kNoRank};
    if (next != versions.end() && next->period.contains(last)) part = {{next->period.start, end}, next->own};
    if (const RankStep step = stored_until(last); step.lies_in(part.period)) part = {{step.at, end}, step.rank};
    parts.push_back({part.period.intersection(period), part.own});
  }
  std::ranges::reverse(parts);
  return parts;
}

void Ranking::observe_period(Period period, RankId rank, bool is_gap) {
  const auto put_if_new = [&](NewStep step) {
    const RankStep old = until(step.at);
    if (old.rank == kNoRank || old.at != step.at || facts_.compare(old.rank, step.rank) != 0) put(step);
  };
  if (const RankedVersion* in_force = in_force_at(facts_.versions(), period.start)) take_own_rank(*in_force);
  put_if_new({{period.start, rank}});
  if (period.is_open()) return;
  // What follows the period keeps its rank. If that is a gap without one, only a step can tell it from a new gap.
  RankId resumed = stored_within({period.end, period.end + 1}).front().own;
  if (resumed == kNoRank && is_gap) resumed = facts_.lowest();
  if (resumed != kNoRank) put_if_new({{period.end, resumed}, false, true});
}

// A version that begins where no rank was observed is the rest of one that was cut, and has the rank that it had.
void Ranking::rank_new_starts(std::span<const RankedVersion> versions, std::span<const Run> runs) {
  for (const Run& run : runs) {
    const Time start = run.period.start;
    const RankedVersion* stored = in_force_at(versions, start);
    if ((stored != nullptr && stored->period.start == start) || until(start).lies_in(run.period)) continue;
    const RankStep old = stored_until(start);
    const RankId rank = stored == nullptr || old.lies_in(stored->period) ? old.rank : stored->own;
    if (rank != kNoRank) put({{start, rank}});
  }
}

// A deletion without a rank leaves that of the row which it replaces, and in a gap no earlier step stands for that.
void Ranking::rank_new_gaps(std::span<const RankedVersion> versions, std::span<const Run> runs) {
  for (const Run& run : runs) {
    const Time end = run.period.end;
    const RankedVersion* stored = in_force_at(runs, end) == nullptr ? in_force_at(versions, end) : nullptr;
    if (stored == nullptr) continue;
    const RankStep step = until(end);
    if (step.at != end && step.lies_in(stored->period) && facts_.evidence_after(end + -1) == end)
      put({{end, step.rank}});
  }
}

void Ranking::drop_repeats(std::span<const Run> runs) {
  std::size_t kept = 0;
  for (const NewStep& step : new_steps_) {
    const Run* run = in_force_at(runs, step.at);
    if (step.repeats && run != nullptr && run->period.start != step.at) continue;
    new_steps_[kept++] = step;
    if (!step.undated) continue;
    const Run* before = in_force_at(runs, step.at + -1);
    if (leaves_sighting(run != before, false)) sightings_.push_back(step.at);
  }
  new_steps_.truncate(kept);
}

// Such a step would outrank the later arrivals of its time, as if a rival had been there.
void Ranking::remove_moved_repeats(std::span<const Run> runs) {
  for (NewStep& step : new_steps_) {
    const Run* run = step.is_moved ? in_force_at(runs, step.at) : nullptr;
    if (run == nullptr || run->period.start == step.at) continue;
    const RankStep before = until(step.at + -1);
    step.removes = before.lies_in(run->period) && facts_.compare(before.rank, step.rank) == 0;
  }
}

// Versions without steps that are observed with their own ranks, and keep their periods, can go on without.
bool Ranking::only_repeats_versions(std::span<const RankedVersion> versions, std::span<const Run> runs) const {
  return has_observed_ && std::ranges::all_of(new_steps_, &NewStep::is_own) &&
         std::ranges::equal(versions, runs, {}, &RankedVersion::period, &Run::period);
}

void Ranking::plan(std::span<const RankedVersion> versions, std::span<const Run> runs) {
  for (const RankedVersion& version : versions) take_own_rank(version);
  rank_new_starts(versions, runs);
  rank_new_gaps(versions, runs);
  drop_repeats(runs);
  remove_moved_repeats(runs);
  if (only_repeats_versions(versions, runs)) new_steps_.clear();
  if (!new_steps_.empty() && is_below(higher(peak_, until(kLastTime).rank, facts_), highest_)) {
    put({{kNever, highest_}});
  }
}

RankId Ranking::rank_of(Period period) {
  const RankStep step = until(period.end + -1);
  return step.lies_in(period) ? step.rank : kNoRank;
}

Vector<RankStep> Ranking::new_steps() const {
  Vector<RankStep> steps;
  for (const NewStep& step : new_steps_) steps.push_back({step.at, step.removes ? kNoRank : step.rank});
  return steps;
}

RankId rank_within(std::span<const RankStep> steps, Period period) {
  const auto beyond = std::ranges::lower_bound(steps, period.end, {}, &RankStep::at);
  return beyond != steps.begin() && (beyond - 1)->lies_in(period) ? (beyond - 1)->rank : kNoRank;
}

Vector<RankStep> steps_after_forgetting(std::span<const RankStep> steps, Time first, Time last, RankFacts& facts) {
  Vector<RankStep> kept;
  for (const RankStep& step : steps) {
    if (step.at == kNever) break;
    if (step.at < first || step.at > last) {
      kept.push_back(step);
      continue;
    }
    // A forgotten step still stands for the later observations that repeated it.
    const Time next = last == kNever ? kNever : facts.evidence_after(last);
    const Time next_step = &step == &steps.back() ? kNever : (&step + 1)->at;
    if (next < next_step && in_force_at(facts.versions(), next) != nullptr) kept.push_back({next, step.rank});
  }
  return with_peak(kept, facts);
}

Vector<RankStep> steps_after_pruning(std::span<const RankStep> steps, Time before, RankFacts& facts) {
  const std::span<const RankedVersion> versions = facts.versions();
  const Time first = versions.empty() ? before : std::min(before, versions.front().period.start);
  Vector<RankStep> kept;
  for (const RankStep& step : steps) {
    if (step.at >= first && step.at != kNever) kept.push_back(step);
  }
  return with_peak(kept, facts);
}

}  // namespace zipper::core
