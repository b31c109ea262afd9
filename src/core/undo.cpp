#include "core/undo.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <optional>
#include <utility>

#include "core/periods.h"
#include "core/refill.h"
#include "core/stored_extracts.h"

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
  // For a correction: the parts of versions that it found, and those that it left.
  Vector<Version> found{};
  Vector<Version> left{};
  // A version whose start it made, and one whose end it made.
  ValueId opened = kAbsent;
  ValueId closed = kAbsent;
  // For a write that lacks its inputs: what was in force at each one's time before it, and whether the first was late.
  Vector<ValueId> replaced{};
  bool was_late = false;
};

class Replayer final : KeyState, RankFacts, Filler {
 public:
  Replayer(const Stored& now, UndoValues& values, Echoes* echoes)
      : stored_{copy_of(now.versions), copy_of(now.sightings),     copy_of(now.snapshots), copy_of(now.key_lists),
                copy_of(now.ranks),    copy_of(now.full_extracts), copy_of(now.listings),  now.pruned_before},
        values_(values),
        echoes_(echoes) {}

  Replayed run(std::span<const KeyWrite> writes) {
    const Vector<Listings> listings = copy_of(stored_.listings);
    Vector<Recalled> recalled;
    for (std::size_t index = writes.size(); index-- > 0;) {
      recalled.push_back({});
      if (!wind_back(writes[index], recalled.back())) return {Verdict::kUntraced, index, {}};
    }
    for (std::size_t index = 0; index < writes.size(); ++index) {
      const Recalled& own = recalled[writes.size() - 1 - index];
      if (!writes[index].counts) continue;
      if (const std::size_t count = count_cancelling(writes, index); count > 0) {
        index += count - 1;
        continue;
      }
      const Vector<ValueId> before = in_force_when_said();
      if (values_.is_audited()) signature_ = values_.signature(index, own.opened, own.closed);
      if (!play(writes[index], own)) return {Verdict::kDepends, index, {}};
      if (echoed_write_ != nullptr && &writes[index] > echoed_write_) note_echo(writes[index], own, before);
    }
    return {Verdict::kDone, 0, stored_, changed_listings(listings, stored_.listings, *this)};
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
  bool has_extract_from(Time time) override { return extracts_.has_extract_from(time); }
  ExtractFacts* extracts() override { return &extracts_; }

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
  ValueId complete(const Input& /*input*/, ValueId value, ValueId before, Period period) override {
    return values_.complete({period, value}, before,
                            stored_.versions.empty() ? kAbsent : stored_.versions.back().value);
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

  // The versions that the write has added and left.
  Vector<Version> added_by(const KeyWrite& write) {
    Vector<Version> added;
    for (const Trace& trace : write.traces) {
      if (trace.kind != Trace::Kind::kVersion || !trace.added) continue;
      const Version left = stretch_at(trace.version.period.start);
      if (left.value != kAbsent && left.period == trace.version.period) added.push_back(left);
    }
    return added;
  }

  // A version whose values were replaced in place may only have got those that it keeps, and has its old signature
  // then.
  void find_signatures(std::span<const Version> added, Recalled& recalled) {
    for (const auto [period, value] : added) {
      const Version at_start = stretch_at(period.start);
      const bool is_own_time = std::ranges::binary_search(recalled.inputs, period.start, {}, &Input::at);
      if (at_start.value == kAbsent || at_start.period.start != period.start ||
          (is_own_time && !recalled.extract.exists() && !values_.has_sequence() && !same(at_start.value, value)))
        recalled.opened = value;
      const Version at_end = stretch_at(period.end + -1);
      if (!period.is_open() && (at_end.value == kAbsent || at_end.period.end != period.end)) recalled.closed = value;
    }
  }

  bool wind_back(const KeyWrite& write, Recalled& recalled) {
    if (write.counts && write.kind == KeyWrite::Kind::kInputs) recalled = {inputs_of(write, stored_.versions, values_)};
    if (echoes_ != nullptr && write.position.load == echoes_->of_load) note_said(write);
    const bool corrects = write.counts && write.kind == KeyWrite::Kind::kCorrect;
    if (corrects) recalled.left = parts_within(stored_.versions, write.correction.period);
    const Vector<Version> added = write.counts && values_.is_audited() ? added_by(write) : Vector<Version>();
    for (std::size_t index = write.traces.size(); index-- > 0;) {
      if (!take_back(stored_, write.traces[index])) return false;
    }
    if (corrects) recalled.found = parts_within(stored_.versions, write.correction.period);
    find_signatures(added, recalled);
    if (!write.lacks_inputs || recalled.inputs.empty()) return true;
    recalled.was_late = is_late(recalled.inputs.front().at);
    for (const Input& input : recalled.inputs) recalled.replaced.push_back(stretch_at(input.at).value);
    return true;
  }

  // Finding the later writes that say what the echoed load said.

  static Vector<Time> times_of(const KeyWrite& write, const WriteInputs& said) {
    Vector<Time> times = copy_of(said.snapshots);
    for (const Input& input : said.inputs) {
      if (input.kind != Input::Kind::kSkipped) times.push_back(input.at);
    }
    if (said.key_list != kNever) times.push_back(said.key_list);
    if (write.kind == KeyWrite::Kind::kCorrect) times.push_back(write.correction.period.start);
    std::ranges::sort(times);
    return times;
  }

  void note_said(const KeyWrite& write) {
    echoed_write_ = &write;
    has_echoed_change_ =
        has_echoed_change_ || std::ranges::count(write.traces, Trace::Kind::kVersion, &Trace::kind) > 0;
    const WriteInputs said =
        write.kind == KeyWrite::Kind::kInputs ? inputs_of(write, stored_.versions, values_) : WriteInputs{};
    for (const Time at : times_of(write, said)) said_.push_back({at, stretch_at(at).value, true});
  }

  Vector<ValueId> in_force_when_said() {
    Vector<ValueId> values;
    for (const Observation& said : said_) values.push_back(stretch_at(said.at).value);
    return values;
  }

  bool forgets_as_echoed(const KeyWrite& write) const {
    if (write.kind != echoed_write_->kind) return false;
    if (write.kind == KeyWrite::Kind::kRollBack) return write.at <= echoed_write_->at;
    return said_.empty() && write.kind != KeyWrite::Kind::kInputs && write.kind != KeyWrite::Kind::kAsGiven &&
           write.at == echoed_write_->at;
  }

  // Call it once the write has been played.
  void note_echo(const KeyWrite& write, const Recalled& recalled, std::span<const ValueId> before) {
    using Kind = Echoes::Kind;
    const Kind agreement = has_echoed_change_ ? Kind::kRepeatsChange : Kind::kAgrees;
    if (forgets_as_echoed(write)) return echoes_->found.push_back({write.position.load, agreement});
    const Vector<Time> times = times_of(write, recalled);
    for (std::size_t place = 0; !times.empty() && place < said_.size(); ++place) {
      const auto is_said = [&, said = said_[place].value](ValueId value) {
        return value == said || (value != kAbsent && said != kAbsent && same(value, said));
      };
      const bool is_of_that_time = std::ranges::binary_search(times, said_[place].at);
      if (!is_said(stretch_at(said_[place].at).value)) {
        if (is_of_that_time) echoes_->found.push_back({write.position.load, Kind::kDisagrees});
      } else if (is_of_that_time || !is_said(before[place])) {
        echoes_->found.push_back({write.position.load, agreement});
      }
    }
  }

  // Playing again. Each function returns false if it would have to guess.

  bool play(const KeyWrite& write, const Recalled& recalled) {
    position_ = write.position;
    sights_undated_ = recalled.snapshots.empty();
    ranked_versions_.clear();
    if (values_.has_sequence()) ranking_.emplace(static_cast<RankFacts&>(*this));
    if (write.kind == KeyWrite::Kind::kInputs) return resolve_again(write, recalled);
    if (write.kind == KeyWrite::Kind::kCorrect) return correct_again(write, recalled);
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
    resolve({recalled.inputs, write.dated_snapshots ? recalled.snapshots : Vector<Time>(), recalled.key_list,
             recalled.extract},
            *this, this, resolved);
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
    if (recalled.extract.is_full) add_time(stored_.full_extracts, recalled.extract.at);
    return true;
  }

  void observe_again(const Resolution& resolved, Clock clock) {
    if (resolved.rewrite) {
      const std::span<const Version> tail = tail_from(resolved.rewrite->from);
      extracts_.store(resolved.rewrite->listings);
      return store(tail, plan_rewrite(tail, *resolved.rewrite, *this, values_));
    }
    const std::span<const Version> tail =
        tail_from(std::min(resolved.observations.empty() ? kNever : resolved.observations.front().at,
                           resolved.snapshots.empty() ? kNever : resolved.snapshots.front()));
    Plan plan = plan_observations(tail, resolved.observations, resolved.snapshots, clock, *this, values_);
    finish_refill(plan, resolved, clock, values_);
    store(tail, plan);
  }

  // What the correction makes of a part of a version. One that is as the correction found it becomes what it became
  // then, and any other meets the triggers again. There is no result if the changes no longer say what they did, as
  // after a change of the columns.
  std::optional<ValueId> correct_part(Version part, ValueId changes, const Recalled& recalled) {
    if (changes == kAbsent) return kAbsent;
    const ValueId corrected = values_.corrected(part.value, changes, false);
    if (corrected == kAbsent) return std::nullopt;
    const ValueId found = core::stretch_at(recalled.found, part.period.start).value;
    const ValueId left = core::stretch_at(recalled.left, part.period.start).value;
    const ValueId expected = found != kAbsent ? values_.corrected(found, changes, false) : kAbsent;
    const bool is_explained = found == kAbsent || (left != kAbsent && same(expected, left));
    if (!is_explained && left != kAbsent && same(found, part.value)) return with_uncompared(left, corrected);
    const ValueId triggered = corrected != part.value ? values_.after_triggers({part.period, corrected}) : corrected;
    if (triggered != kAbsent) return triggered;
    return is_explained ? std::optional(corrected) : std::nullopt;
  }

  ValueId with_uncompared(ValueId value, ValueId from) {
    for (const Uncompared columns : {Uncompared::kIgnored, Uncompared::kOverwritten, Uncompared::kSequence})
      value = values_.take(value, columns, from);
    return value;
  }

  bool correct_again(const KeyWrite& write, const Recalled& recalled) {
    const Period period = write.correction.period;
    const ValueId changes = write.correction.value;
    const Vector<Version> parts = parts_within(stored_.versions, period);
    for (Version& part : parts) {
      const std::optional<ValueId> value = correct_part(part, changes, recalled);
      if (!value) return false;
      part.value = *value;
    }
    const std::span<const Version> tail = tail_from(period.start);
    Plan plan = plan_correction(tail, period, parts, write.clock, *this, values_);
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
      replace(tail, {.runs = roll_back(tail, at), .sightings = {}, .outcomes = {}});
      if (has_extract_from(at + 1)) extracts_.store(roll_back_listings(at, extracts_));
    } else if (meets_extract(at, *this) || std::ranges::any_of(tail, is_bounded)) {
      Resolution resolved;
      resolve_retraction(at, write.kind == KeyWrite::Kind::kRetract, *this, resolved);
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
    stored_.full_extracts.erase_if(is_gone);
  }

  void forget_ranks(Time first, Time last) {
    stored_.ranks = steps_after_forgetting(stored_.ranks, first, last, *this);
    for (Version& version : stored_.versions)
      version.value = with_rank(version.value, rank_within(stored_.ranks, version.period));
  }

  // How many writes from `first` on only take versions out and put them back, as when a partition is detached and
  // attached again. Those need not be played.
  std::size_t count_cancelling(std::span<const KeyWrite> writes, std::size_t first) {
    const auto is_given = [](const KeyWrite& write) { return write.counts && write.kind == KeyWrite::Kind::kAsGiven; };
    if (!is_given(writes[first]) || (first > 0 && is_given(writes[first - 1]))) return 0;
    if (std::ranges::any_of(writes[first].traces, &Trace::added)) return 0;
    std::array<Vector<Version>, 2> removed_and_added;
    std::size_t count = 0;
    for (; first + count < writes.size() && (is_given(writes[first + count]) || !writes[first + count].counts);
         ++count) {
      for (const Trace& trace :
           writes[first + count].counts ? writes[first + count].traces : std::span<const Trace>()) {
        if (trace.kind != Trace::Kind::kVersion) return 0;
        removed_and_added[trace.added ? 1 : 0].push_back(trace.version);
      }
    }
    for (const Vector<Version>& versions : removed_and_added)
      std::ranges::sort(versions, {}, [](const Version& each) { return each.period.start; });
    const auto is_same = [&](const Version& left, const Version& right) {
      return left.period == right.period && identical(left.value, right.value) &&
             values_.take(left.value, Uncompared::kSequence, right.value) == left.value;
    };
    return std::ranges::equal(removed_and_added[0], removed_and_added[1], is_same) ? count : 0;
  }

  // An edit that no input asked for can be repeated only where it finds what it found.
  bool repeat(const Trace& trace) {
    if (trace.kind == Trace::Kind::kRank || trace.kind == Trace::Kind::kListings) return false;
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
    replace(tail, plan);
  }

  void replace(std::span<const Version> tail, const Plan& plan) {
    assert(tail.data() + tail.size() == stored_.versions.end());
    const auto signer = [&](Time Period::*side, Time time) {
      const Version* stored = signer_of(tail, plan, side, time);
      return stored != nullptr ? stored->value : signature_;
    };
    const std::span<Run> runs = plan.runs;
    for (Run& run : values_.is_audited() ? runs : std::span<Run>()) {
      run.value = values_.sign(run.value, signer(&Period::start, run.period.start),
                               run.period.is_open() ? kAbsent : signer(&Period::end, run.period.end));
    }
    stored_.versions.truncate(stored_.versions.size() - tail.size());
    for (const Run& run : runs) stored_.versions.push_back({run.period, run.value});
    ranked_versions_.clear();
  }

  Stored stored_;
  StoredExtracts extracts_{stored_, *this};
  UndoValues& values_;
  bool sights_undated_ = true;
  // The write that is being played: its place, its ranks, and its view of the versions once it has asked for that.
  JournalPosition position_;
  std::optional<Ranking> ranking_;
  Vector<RankedVersion> ranked_versions_;
  ValueId signature_ = kAbsent;

  // The echoed load: its first write, and what was in force at its times just after it.
  Echoes* echoes_;
  const KeyWrite* echoed_write_ = nullptr;
  Vector<Observation> said_;
  bool has_echoed_change_ = false;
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

Replayed replay(const Stored& now, std::span<const KeyWrite> writes, UndoValues& values, Echoes* echoes) {
  return Replayer(now, values, echoes).run(writes);
}

}  // namespace zipper::core
