#include "core/refill.h"

#include <algorithm>

#include "core/extract_refill.h"

namespace zipper::core {
namespace {

using Kind = Input::Kind;

std::span<const Input> from_time(std::span<const Input> inputs, Time time) {
  return {std::ranges::lower_bound(inputs, time, {}, &Input::at), inputs.end()};
}

bool same(KeyState& state, ValueId left, ValueId right) {
  return left == right || (left != kAbsent && right != kAbsent && state.same(left, right));
}

// Whether a change at that time leaves a first part of a version whose ignored values were observed later.
bool splits(KeyState& state, Time at, ValueId value) {
  const auto [period, stored] = state.stretch_at(at);
  return stored != kAbsent && period.start < at && !same(state, value, stored) &&
         state.evidence_after(at + -1) < period.end;
}

// Whether the input leaves all that comes after it as it is, like a row that is delivered again.
bool is_repeat(const Input& input, KeyState& state) {
  if (input.kind == Kind::kSkipped) return true;
  const ValueId stored = state.stretch_at(input.at).value;
  if (!input.is_row() || stored == kAbsent) return false;
  Recaller& recaller = *state.recaller();
  return recaller.equal(recaller.refill(input.value, stored, stored, stored), stored) && !loses(input, state);
}

bool has_gaps_from(Time first, Recaller& recaller) {
  if (!recaller.may_have_gaps(first)) return false;
  return std::ranges::any_of(from_time(recaller.recall(first).inputs(), first), [&](const Input& input) {
    return input.is_row() ? recaller.has_gaps(input.value) : says_nothing(input);
  });
}

// The start of the version whose ignored values are from `first` or later, or else `first`.
Time start_of_walk(Time first, KeyState& state) {
  return state.recaller()->has_ignored() && splits(state, first, kAbsent) ? state.stretch_at(first).period.start
                                                                          : first;
}

Vector<Time> closings_of(const KeyLoad& load) {
  Vector<Time> closings;
  if (!load.inputs.empty() && load.inputs.back().at == kNever) return closings;
  for (const Time at : load.snapshots) {
    if (!std::ranges::binary_search(load.inputs, at, {}, &Input::at)) closings.push_back(at);
  }
  return closings;
}

}  // namespace

// Values are passed on only where no extract says anything, so a row that the journal has of one there was retracted.
Refill::Refill(KeyState& state, Resolution& result, Time from, Time first, bool passes_on)
    : state_(state),
      recaller_(*state.recaller()),
      result_(result),
      first_(first),
      passes_on_(passes_on),
      recalled_(from_time(recaller_.recall(from).inputs(), from)) {
  const auto is_retracted = [&](const Input& input) { return passes_on && input.is_extracted && input.at >= first; };
  if (std::ranges::none_of(recalled_, is_retracted)) return;
  Vector<Input> left;
  for (const Input& input : recalled_) {
    if (!is_retracted(input)) left.push_back(input);
  }
  recalled_ = left;
}

std::optional<Refill> Refill::for_load(const KeyLoad& load, KeyState& state, Resolution& result) {
  Time first = std::min(load.key_list, load.snapshots.empty() ? kNever : load.snapshots.front());
  const Input* lowest = !load.inputs.empty() && load.inputs.front().dated ? load.inputs.data() : nullptr;
  if (lowest != nullptr) first = std::min(first, lowest->at);
  Recaller* recaller = first != kNever ? state.recaller() : nullptr;
  if (recaller == nullptr) return std::nullopt;

  // The cheapest question comes first. A single row may be all that its statement has, and so looks into no index yet.
  const auto may_matter = [&] { return recaller->has_ignored() || recaller->may_have_gaps(first); };
  const bool is_one_row = load.inputs.size() == 1 && load.snapshots.empty() && load.key_list == kNever;
  if (is_one_row ? is_repeat(load.inputs.front(), state) : !may_matter()) return std::nullopt;
  const bool is_late = state.stretch_at(first).period.end != kNever || state.evidence_after(first) != kNever ||
                       (lowest != nullptr && lowest->kind != Kind::kSkipped && loses(*lowest, state));
  const bool may_cut = recaller->has_ignored() && (is_late || state.evidence_after(first + -1) == first);
  if ((!is_late && !may_cut) || !may_matter()) return std::nullopt;

  const Vector<Time> closings = closings_of(load);
  if (!is_one_row && load.key_list == kNever &&
      std::ranges::all_of(load.inputs, [&](const Input& input) { return is_repeat(input, state); }) &&
      std::ranges::all_of(closings, [&](Time at) { return state.stretch_at(at).value == kAbsent; })) {
    return std::nullopt;
  }
  const auto cuts = [&](const Input& input) {
    return input.dated && input.kind != Kind::kSkipped &&
           splits(state, input.at, input.is_row() ? input.value : kAbsent);
  };
  const auto closing_cuts = [&](Time at) { return splits(state, at, kAbsent); };
  const bool is_cut =
      may_cut && (std::ranges::any_of(load.inputs, cuts) || std::ranges::any_of(closings, closing_cuts) ||
                  (load.inputs.empty() && load.key_list != kNever && closing_cuts(load.key_list)));
  if (!is_cut && !(is_late && has_gaps_from(first, *recaller))) return std::nullopt;
  Refill refill(state, result, start_of_walk(first, state), first);
  refill.closings_ = closings;
  return refill;
}

// An observation that the journal does not have ends what is known of the one before it.
void Refill::note_unrecalled_before(Time at) {
  if (result_.recalled.empty() || result_.recalled.back().value == kUnknown) return;
  const Observation last = result_.recalled.back();
  const Version stored = state_.stretch_at(last.at);
  Time next = std::min(stored.period.end, state_.evidence_after(std::max(last.at, first_ + -1)));
  if ((last.value == kAbsent) != (stored.value == kAbsent)) next = std::min(next, state_.key_list_after(last.at));
  if (next < at) result_.recalled.push_back({next, kUnknown, true});
}

void Refill::note(Time at, ValueId value) {
  note_unrecalled_before(at);
  result_.recalled.push_back({at, value, true});
  if (value != kAbsent && value != kUnknown) last_row_ = value;
  recalled_ = from_time(recalled_, at + 1);
  closings_ = {std::ranges::upper_bound(closings_, at), closings_.end()};
}

ValueId Refill::held_before(Time at) {
  note_unrecalled_before(at);
  const bool is_known = !result_.recalled.empty() && result_.recalled.back().value != kUnknown;
  return is_known ? result_.recalled.back().value : state_.stretch_at(at + -1).value;
}

Vector<Input> Refill::take_rivals(Time at) {
  Vector<Input> rivals;
  for (const Input& input : recalled_) {
    if (input.at != at) break;
    rivals.push_back(input);
  }
  return rivals;
}

// Whether the highest of the rivals is the observation that is stored for their time.
bool Refill::explains(std::span<const Input> rivals, ValueId stored) {
  if (rivals.empty()) return false;
  if (rivals.back().kind == Kind::kSkipped) return says_nothing(rivals.back());
  Input highest = rivals.back();
  if (!highest.is_row() || stored == kAbsent) return !highest.is_row() && stored == kAbsent;
  highest.dated = true;
  return state_.same(recaller_.refill(highest.value, stored, stored, stored), stored) &&
         (highest.at < first_ || !loses(highest, state_));
}

ValueId Refill::complete(std::span<const Input> rivals, Time at, ValueId stored) {
  std::size_t first = rivals.size();
  while (first > 0 && rivals[first - 1].is_row() && recaller_.has_gaps(rivals[first - 1].value)) --first;
  ValueId value = held_before(at);
  ValueId last = last_row_;
  for (const Input& input : rivals.subspan(first > 0 ? first - 1 : 0)) {
    if (input.is_row()) {
      last = value = recaller_.refill(input.value, value, last != kAbsent ? last : stored, stored);
    } else if (!says_nothing(input)) {
      value = input.kind == Kind::kSkipped ? stored : kAbsent;
    }
  }
  return value;
}

void Refill::complete_anew(Time at) {
  Vector<Input> rivals = take_rivals(at);
  const ValueId stored = state_.stretch_at(at).value;
  if (at > first_ && state_.stretch_at(at + -1).period.end > at && state_.evidence_after(at + -1) != at) {
    recalled_ = recalled_.subspan(rivals.size());
    return;
  }
  if (!explains(rivals, stored)) return note(at, kUnknown);
  bool has_lent = false;
  for (const Input& input : lent_) {
    if (input.at != at) continue;
    has_lent = true;
    add_arrival(rivals, input, recaller_);
  }
  if (has_lent && !explains(rivals, stored)) return note(at, kUnknown);
  ValueId value = complete(rivals, at, stored);
  if (at < first_ || !passes_on_) return note(at, same(state_, value, stored) ? value : kUnknown);
  if (rivals.back().is_row() && !same(state_, value, stored)) {
    const ValueId before = complete(std::span(rivals).first(rivals.size() - 1), at, stored);
    value = recaller_.after_triggers(rivals.back().value, {{at, kNever}, value}, before);
  }
  const bool differs = !same(state_, value, stored);
  note(at, value);
  if (!differs && !(has_lent && value != kAbsent && !recaller_.equal(value, stored))) return;
  result_.observations.push_back({at, value, true});
  result_.passed_on.push_back(at);
  noted_ = result_.observations.size();
}

void Refill::advance_to(Time until) {
  for (; noted_ < result_.observations.size(); ++noted_)
    note(result_.observations[noted_].at, result_.observations[noted_].value);
  for (;;) {
    const Time closing = closings_.empty() ? kNever : closings_.front();
    const Time at = std::min(closing, recalled_.empty() ? kNever : recalled_.front().at);
    if (at >= until) break;
    if (at == closing) {
      note(at, kAbsent);
    } else {
      complete_anew(at);
    }
  }
  lent_.erase_if([&](const Input& input) { return input.at < until; });
  note_unrecalled_before(until);
}

ValueId Refill::before(const Input& input, std::span<const Input> lower) {
  const Time at = input.at;
  const ValueId stored = state_.stretch_at(at).value;
  Vector<Input> rivals = take_rivals(at);
  const bool is_explained = explains(rivals, stored);
  if (!is_explained) {
    rivals.clear();
    const bool is_observed = state_.stretch_at(at + -1).period.end == at || state_.evidence_after(at + -1) == at;
    if (is_observed) rivals.push_back({at, kAbsent, Kind::kSkipped, true, false});
  }
  for (const Input& rival : lower) {
    const bool may_lend = rival.kind != Kind::kSkipped && ((is_explained && rival.dated) || !loses(rival, state_));
    if (may_lend) add_arrival(rivals, rival, recaller_);
  }
  return complete(rivals, at, stored);
}

// The losers come highest first.
void Refill::lend(const Input& input) {
  if (input.dated && input.kind != Kind::kSkipped) lent_.insert(0, input);
}

void resolve_retraction(Time at, bool of_all_keys, KeyState& state, Resolution& result) {
  if (meets_extract(at, state)) {
    const KeyLoad none;
    std::optional<ExtractRefill> refill;
    if (Recaller* recaller = state.recaller())
      refill.emplace(none, result, std::span<const Input*>(), state, *recaller);
    result.rewrite =
        rewrite({.refiller = refill ? &*refill : nullptr, .retracted = at, .retracts_extracts = of_all_keys},
                *state.extracts());
    return;
  }
  result.observations.push_back({at, kRetracted, false});
  Recaller* recaller = state.recaller();
  if (recaller == nullptr || state.stretch_at(at + -1).period.end != at || !has_gaps_from(at + 1, *recaller)) return;
  Refill refill(state, result, at + 1, at + 1);
  refill.noted_ = 1;
  refill.note(at, state.stretch_at(at + -1).value);
  refill.advance_to(kNever);
}

// A version that only gets the values which it would have kept is still its own author's, and counts as no change.
void finish_refill(Plan& plan, const Resolution& resolution, Clock clock, Values& values) {
  keep_recalled_values(plan, resolution.recalled, true, clock, values);
  if (resolution.passed_on.empty()) return;
  plan.outcomes.erase_if(
      [&](const Outcome& outcome) { return std::ranges::binary_search(resolution.passed_on, outcome.at); });
}

Vector<Observation> recall_around(std::span<const Period> periods, KeyState& state) {
  const auto cuts = [&](Period period) { return splits(state, period.start, kAbsent); };
  Recaller* recaller = state.recaller();
  if (recaller == nullptr || !recaller->has_ignored() || std::ranges::none_of(periods, cuts)) return {};
  Resolution result;
  Refill refill(state, result, start_of_walk(periods.front().start, state), periods.front().start, false);
  for (const Period period : periods) {
    refill.advance_to(period.start);
    refill.note(period.start, kUnknown);
    refill.recalled_ = from_time(refill.recalled_, period.end);
  }
  return result.recalled;
}

}  // namespace zipper::core
