#include "core/undo.h"

#include <algorithm>
#include <cassert>
#include <optional>
#include <utility>

#include "core/periods.h"
#include "core/refill.h"

namespace zipper::core {
namespace {

using Verdict = Replayed::Verdict;

template <typename T>
Vector<T> copy_of(const Vector<T>& items) {
  Vector<T> copy;
  for (const T& item : items) copy.push_back(item);
  return copy;
}

// What winding back finds out about a write that counts.
struct Recalled : WriteInputs {
  // For a correction: whether its changes, as they are read now, give what it left.
  bool is_explained = true;
  // For a write that lacks its inputs: what was in force at each one's time before it, and whether the first was late.
  Vector<ValueId> replaced{};
  bool was_late = false;
};

class Replayer final : KeyState, RankFacts, Filler {
 public:
  Replayer(const Stored& now, UndoValues& values)
      : stored_{copy_of(now.versions), copy_of(now.sightings), copy_of(now.snapshots), copy_of(now.key_lists),
                copy_of(now.ranks)},
        values_(values) {}

  Replayed run(std::span<const KeyWrite> writes) {
    Vector<Recalled> recalled;
    for (std::size_t index = writes.size(); index-- > 0;) {
      recalled.push_back({});
      if (!wind_back(writes[index], recalled.back())) return {Verdict::kUntraced, index, {}};
    }
    for (std::size_t index = 0; index < writes.size(); ++index) {
      if (writes[index].counts && !play(writes[index], recalled[writes.size() - 1 - index])) {
        return {Verdict::kDepends, index, {}};
      }
    }
    return {Verdict::kDone, 0, stored_};
  }

 private:
  // What the rules ask about the key is answered from the replay's own copy of it.

  bool same(ValueId left, ValueId right) override { return values_.same(left, right); }
  Time evidence_after(Time time) override {
    return std::min(first_after(stored_.sightings, time), first_after(stored_.snapshots, time));
  }
  Time key_list_after(Time time) override { return first_after(stored_.key_lists, time); }
  bool sights_undated() override { return sights_undated_; }
  Version stretch_at(Time time) override { return core::stretch_at(stored_.versions, time); }
  Ranking* ranking() override { return ranking_ ? &*ranking_ : nullptr; }
  RankId rank_of(ValueId value) override { return rank_in(value); }
  Recaller* recaller() override { return values_.recaller(position_); }

  int compare(RankId left, RankId right) override { return values_.compare_ranks(value_of(left), value_of(right)); }
  RankId lowest() override { return rank_in(values_.lowest_rank()); }
  RankStep step_until(Time time) override {
    const RankStep* beyond = std::ranges::upper_bound(stored_.ranks, time, {}, &RankStep::at);
    return beyond == stored_.ranks.begin() ? RankStep{} : *(beyond - 1);
  }
  std::span<const RankedVersion> versions() override {
    if (ranked_versions_.empty()) add_ranked(stored_.versions, ranked_versions_);
    return ranked_versions_;
  }
  static void add_ranked(std::span<const Version> versions, Vector<RankedVersion>& ranked) {
    for (const auto [period, value] : versions) ranked.push_back({period, rank_in(value)});
  }

  ValueId fold(ValueId later, ValueId earlier) override { return values_.fold(later, earlier); }
  ValueId complete(const Input& /*input*/, ValueId value, ValueId before, Period /*period*/) override {
    return values_.complete(value, before, stored_.versions.empty() ? kAbsent : stored_.versions.back().value);
  }

  Time last_boundary() const {
    return stored_.versions.empty() ? kDawn : stored_.versions.back().period.last_boundary();
  }
  bool is_late(Time at) { return last_boundary() > at || evidence_after(at) != kNever; }

  // Whether two values are equal in the ignored and overwritten columns too.
  bool identical(ValueId left, ValueId right) {
    if (left == right || left == kAbsent || right == kAbsent) return left == right;
    return same(left, right) && values_.take(left, Uncompared::kIgnored, right) == left &&
           values_.take(left, Uncompared::kOverwritten, right) == left;
  }

  // Winding back.

  // There is no result if the changes can no longer be read.
  std::optional<Vector<Version>> corrected_parts(Version correction) {
    const Vector<Version> parts = parts_within(stored_.versions, correction.period);
    for (Version& part : parts) {
      part.value = correction.value == kAbsent ? kAbsent : values_.corrected(part.value, correction.value, false);
      if (part.value == kAbsent && correction.value != kAbsent) return std::nullopt;
    }
    return parts;
  }

  // A trigger may have changed the corrected rows, or a column may have been retyped since.
  bool explains(Version correction, std::span<const Version> left) {
    if (correction.value == kAbsent) return true;
    const std::optional<Vector<Version>> parts = corrected_parts(correction);
    return parts && std::ranges::all_of(*parts, [&](const Version& part) {
             const auto [period, value] = core::stretch_at(left, part.period.start);
             return value != kAbsent && period.end >= part.period.end && same(value, part.value);
           });
  }

  bool wind_back(const KeyWrite& write, Recalled& recalled) {
    const bool corrects = write.counts && write.kind == KeyWrite::Kind::kCorrect;
    const Vector<Version> left = corrects ? parts_within(stored_.versions, write.correction.period) : Vector<Version>();
    if (write.counts && write.kind == KeyWrite::Kind::kInputs) recalled = {inputs_of(write, stored_.versions, values_)};
    for (std::size_t index = write.traces.size(); index-- > 0;) {
      if (!take_back(stored_, write.traces[index])) return false;
    }
    if (corrects) recalled.is_explained = explains(write.correction, left);
    if (!write.lacks_inputs || recalled.inputs.empty()) return true;
    recalled.was_late = is_late(recalled.inputs.front().at);
    for (const Input& input : recalled.inputs) recalled.replaced.push_back(stretch_at(input.at).value);
    return true;
  }

  // Playing again. Each function returns false if it would have to guess.

  bool play(const KeyWrite& write, const Recalled& recalled) {
    position_ = write.position;
    sights_undated_ = recalled.snapshots.empty();
    ranked_versions_.clear();
    if (values_.has_sequence()) ranking_.emplace(static_cast<RankFacts&>(*this));
    if (write.kind == KeyWrite::Kind::kInputs) return resolve_again(write, recalled);
    if (write.kind == KeyWrite::Kind::kCorrect) return recalled.is_explained && correct_again(write);
    if (write.kind == KeyWrite::Kind::kCompact) {
      store(stored_.versions, plan_compaction(stored_.versions, *this, values_));
      return true;
    }
    if (write.kind == KeyWrite::Kind::kAsGiven) {
      return std::ranges::all_of(write.traces, [&](const Trace& trace) { return repeat(trace); });
    }
    forget_again(write);
    return true;
  }

  // Whether what a write that lacks its inputs left in force can stand for those.
  bool is_shown_by_versions(const KeyWrite& write, const Recalled& recalled) {
    const std::span<const Input> inputs = recalled.inputs;
    if (inputs.empty()) return true;
    // What the key list added for a listed key cannot be told from the key's rows.
    if (recalled.key_list != kNever) return false;
    // The versions may show nothing of the uncompared values of a late row, or of one with a period.
    if (values_.has_uncompared() &&
        (recalled.was_late || inputs.front().has_period() || (write.clock.has_horizon && is_late(inputs.front().at)))) {
      return false;
    }
    for (std::size_t index = 0; write.may_have_filled && index < inputs.size(); ++index) {
      if (inputs[index].is_row() && !identical(recalled.replaced[index], stretch_at(inputs[index].at).value))
        return false;
    }
    return true;
  }

  bool resolve_again(const KeyWrite& write, const Recalled& recalled) {
    if (write.lacks_inputs && !is_shown_by_versions(write, recalled)) return false;
    Resolution resolved;
    resolve({recalled.inputs, write.dated_snapshots ? recalled.snapshots : Vector<Time>(), recalled.key_list}, *this,
            this, resolved);
    if (!resolved.periods.empty()) {
      const std::span<const Version> tail = tail_from(resolved.periods.front().period.start);
      Plan plan = plan_periods(tail, resolved.periods, write.clock, *this, values_);
      keep_recalled_values(plan, resolved.recalled, false, write.clock, values_);
      store(tail, plan, superseded_by(resolved.periods, write.clock));
    } else if (!resolved.is_empty()) {
      observe_again(resolved, write.clock);
    }
    for (const Time at : recalled.snapshots) add_time(stored_.snapshots, at);
    if (recalled.key_list != kNever) add_time(stored_.key_lists, recalled.key_list);
    return true;
  }

  void observe_again(const Resolution& resolved, Clock clock) {
    const std::span<const Version> tail =
        tail_from(std::min(resolved.observations.empty() ? kNever : resolved.observations.front().at,
                           resolved.snapshots.empty() ? kNever : resolved.snapshots.front()));
    Plan plan = plan_observations(tail, resolved.observations, resolved.snapshots, clock, *this, values_);
    keep_recalled_values(plan, resolved.recalled, true, clock, values_);
    store(tail, plan);
  }

  bool correct_again(const KeyWrite& write) {
    const Period period = write.correction.period;
    const ValueId changes = write.correction.value;
    const std::optional<Vector<Version>> parts = corrected_parts(write.correction);
    if (!parts) return false;
    const std::span<const Version> tail = tail_from(period.start);
    Plan plan = plan_correction(tail, period, *parts, write.clock, *this, values_);
    keep_recalled_values(plan, recall_around({&period, 1}, *this), false, write.clock, values_);
    for (Run& run : plan.runs) {
      if (changes != kAbsent && run.period.overlaps(period)) run.value = values_.corrected(run.value, changes, true);
    }
    store(tail, plan, superseded_by(period, write.clock));
    return true;
  }

  void forget_again(const KeyWrite& write) {
    const Time at = write.at;
    const bool rolls_back = write.kind == KeyWrite::Kind::kRollBack;
    if (rolls_back && at == kNever) return;
    const std::span<const Version> tail = tail_from(at);
    const auto is_bounded = [&](const Version& version) {
      return version.period.start == at || version.period.end == at;
    };
    if (rolls_back) {
      replace(tail, roll_back(tail, at));
    } else if (std::ranges::any_of(tail, is_bounded)) {
      Resolution resolved;
      resolve_retraction(at, *this, resolved);
      observe_again(resolved, write.clock);
    }
    const Time first = rolls_back ? at + 1 : at;
    const Time last = rolls_back ? kNever : at;
    const auto is_gone = [&](Time time) { return time >= first && time <= last; };
    if (std::ranges::any_of(stored_.ranks, is_gone, &RankStep::at)) forget_ranks(first, last);
    stored_.sightings.erase_if(is_gone);
    if (write.kind == KeyWrite::Kind::kRetractKey) return;
    stored_.snapshots.erase_if(is_gone);
    stored_.key_lists.erase_if(is_gone);
  }

  void forget_ranks(Time first, Time last) {
    stored_.ranks = steps_after_forgetting(stored_.ranks, first, last, *this);
    for (Version& version : stored_.versions)
      version.value = with_rank(version.value, rank_within(stored_.ranks, version.period));
  }

  // An edit that no input asked for can be repeated only where it finds what it found.
  bool repeat(const Trace& trace) {
    if (trace.kind == Trace::Kind::kRank) return false;
    if (trace.kind == Trace::Kind::kVersion) {
      const auto [period, value] = trace.version;
      const Version next = stretch_at(period.start);
      const bool overlaps = next.value != kAbsent || next.period.end < period.end;
      if (trace.added ? overlaps : !identical(next.value, value)) return false;
    }
    return take_back(stored_, {trace.kind, !trace.added, trace.version});
  }

  // The versions that a write at `time` may change. An overwritten value reaches all of them.
  std::span<const Version> tail_from(Time time) const {
    const auto end_of = [](const Version& version) { return version.period.end; };
    return {std::ranges::lower_bound(stored_.versions, values_.has_uncompared() ? kDawn : time, {}, end_of),
            stored_.versions.end()};
  }

  ValueId with_rank(ValueId value, RankId rank) {
    return rank == kNoRank ? value : values_.take(value, Uncompared::kSequence, value_of(rank));
  }

  void store(std::span<const Version> tail, const Plan& plan, std::span<const Period> superseded = {}) {
    if (ranking_) {
      Vector<RankedVersion> ranked;
      add_ranked(tail, ranked);
      ranking_->plan(ranked, plan.runs);
      for (Run& run : plan.runs) run.value = with_rank(run.value, ranking_->rank_of(run.period));
      for (const RankStep& step : ranking_->new_steps()) put_rank(stored_, step);
    }
    drop_sightings(stored_.sightings, superseded);
    for (const Time at : plan.sightings) add_time(stored_.sightings, at);
    for (const Time at : ranking_ ? ranking_->sightings() : std::span<const Time>()) add_time(stored_.sightings, at);
    replace(tail, plan.runs);
  }

  void replace(std::span<const Version> tail, std::span<const Run> runs) {
    assert(tail.data() + tail.size() == stored_.versions.end());
    stored_.versions.truncate(stored_.versions.size() - tail.size());
    for (const Run& run : runs) stored_.versions.push_back({run.period, run.value});
    ranked_versions_.clear();
  }

  Stored stored_;
  UndoValues& values_;
  bool sights_undated_ = true;
  // The write that is being played: its place, its ranks, and its view of the versions once it has asked for that.
  JournalPosition position_;
  std::optional<Ranking> ranking_;
  Vector<RankedVersion> ranked_versions_;
};

}  // namespace

std::int64_t Undos::take(std::int64_t load, std::int64_t undoes) {
  std::int64_t undone_by = 0;
  for (const Awaited& awaited : awaited_) {
    if (awaited.load == load && awaited.counts) undone_by = awaited.undo;
  }
  awaited_.erase_if([&](const Awaited& awaited) { return awaited.load == load; });
  if (undoes != 0) awaited_.push_back({undoes, load, undone_by == 0});
  return undone_by;
}

Replayed replay(const Stored& now, std::span<const KeyWrite> writes, UndoValues& values) {
  return Replayer(now, values).run(writes);
}

}  // namespace zipper::core
