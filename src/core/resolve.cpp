#include "core/resolve.h"

#include <algorithm>
#include <cassert>

#include "core/extract_refill.h"
#include "core/extracted_rows.h"
#include "core/key_events.h"
#include "core/refill.h"
#include "core/sorted.h"

namespace zipper::core {
namespace {

using Kind = Input::Kind;
// The inputs of one time, from the lowest rank to the highest.
using Rivals = std::span<const Input>;

Rivals take_rivals(std::span<const Input>& inputs) {
  std::size_t count = 1;
  for (; count < inputs.size() && inputs[count].at == inputs.front().at; ++count) {
    assert(inputs[count].until == inputs.front().until);
  }
  const Rivals rivals = inputs.first(count);
  inputs = inputs.subspan(count);
  assert(inputs.empty() || (inputs.front().at > rivals.front().at && inputs.front().at >= rivals.front().until));
  return rivals;
}

Rivals without_highest(Rivals rivals) { return rivals.first(rivals.size() - 1); }

// What a row does in its whole period, given what it does in two parts of it.
Change combined(Change left, Change right) {
  if (left == right) return left;
  return left == Change::kDeleted || right == Change::kDeleted ? Change::kDeleted : Change::kUpdated;
}

template <typename Use>
auto with_version_at(Time at, KeyState& state, const Use& use) {
  const Version stored = state.stretch_at(at);
  if (stored.value == kAbsent) return use(nullptr);
  const RankedVersion in_force{stored.period, state.rank_of(stored.value)};
  return use(&in_force);
}

class Resolver {
 public:
  Resolver(const KeyLoad& load, KeyState& state, Filler* filler, Resolution& result)
      : load_(load), state_(state), filler_(filler), ranking_(state.ranking()), result_(result) {}

  void run() {
    if (!load_.inputs.empty() && load_.inputs.front().has_period()) {
      resolve_periods();
    } else {
      resolve_times();
    }
  }

 private:
  bool is_ranked(const Input& input) const { return ranking_ != nullptr && input.ranked; }

  // The lower rivals that the highest may keep values from, lowest first. One that has such a value is judged here.
  Vector<Input> lenders_of(Rivals rivals, Period period) {
    const ValueId highest = rivals.back().value;
    Vector<Input> lenders;
    bool is_vacant = false;
    for (Rivals lower = without_highest(rivals); !lower.empty(); lower = without_highest(lower)) {
      const Input& input = lower.back();
      if (input.is_reserve && !is_vacant) continue;
      is_vacant = input.is_row() && filler_->fold(highest, input.value) != highest && rejects_outranked(input, period);
      if (!is_vacant) lenders.push_back(input);
    }
    std::ranges::reverse(lenders);
    return lenders;
  }

  // The highest of the rivals, made whole. It keeps values from the lower ones that `counts`, back to a deletion, and
  // then from `before`. There is no result if it is rejected.
  template <typename Counts>
  std::optional<ValueId> complete(Rivals rivals, ValueId before, Period period, const Counts& counts) {
    const Input& highest = rivals.back();
    if (!highest.is_row()) return kAbsent;
    if (filler_ == nullptr) return highest.value;
    ValueId value = highest.value;
    const Vector<Input> lenders = lenders_of(rivals, period);
    for (Rivals lower = lenders; !lower.empty(); lower = without_highest(lower)) {
      if (!counts(lower.back())) continue;
      if (!lower.back().is_row()) {
        before = kAbsent;
        break;
      }
      value = filler_->fold(value, lower.back().value);
    }
    value = filler_->complete(highest, value, before, period);
    if (value != highest.value) result_.completed.push_back({&highest, value});
    return value == kAbsent ? std::nullopt : std::optional(value);
  }

  bool rejects_outranked(const Input& input, Period period) {
    if (filler_ == nullptr || !input.is_row()) return false;
    if (!filler_->rejects_outranked(input, {period, state_.stretch_at(period.start).value})) return false;
    result_.completed.push_back({&input, kAbsent});
    return true;
  }

  // Inputs without periods.

  void resolve_times() {
    const Period listed = listed_dates();
    const Time first = std::min({load_.inputs.empty() ? kNever : load_.inputs.front().at, load_.key_list,
                                 load_.snapshots.empty() ? kNever : load_.snapshots.front()});
    const bool rewrites = load_.extract.exists() || meets_extract(first, state_);
    if (std::optional<Refill> refill = rewrites ? std::nullopt : Refill::for_load(load_, state_, result_))
      refill_.emplace(*refill);
    for (std::span<const Input> rest = load_.inputs; !rest.empty();) {
      const Rivals rivals = take_rivals(rest);
      if (listed.contains(rivals.front().at)) {
        list_highest(rivals);
        continue;
      }
      pass_values_on(rivals.front().at);
      if (!observe_highest(rivals) && is_snapshot(rivals.front().at)) silent_.push_back(rivals.front().at);
    }
    if (load_.key_list != kNever && load_.inputs.empty()) close_unlisted();
    pass_values_on(kNever);
    choose_snapshots();
    if (load_.extract.exists() || (rewrites && (!result_.is_empty() || lends_at() != kNever))) rewrite_history();
  }

  Time lends_at() {
    if (result_.outranked.empty() || !load_.inputs.front().dated) return kNever;
    Recaller* recaller = state_.recaller();
    return recaller != nullptr && recaller->may_have_gaps(result_.outranked.front()) ? result_.outranked.front()
                                                                                     : kNever;
  }

  bool is_snapshot(Time at) const { return std::ranges::binary_search(load_.snapshots, at); }
  bool is_skipped_throughout() const { return !load_.inputs.empty() && load_.inputs.back().at == kNever; }

  // Whether an earlier load saw the key later than `after`, and no later than `until`.
  bool was_observed(Time after, Time until) {
    return state_.stretch_at(after).period.end <= until || state_.evidence_after(after) <= until;
  }

  void rank(const Input& input) {
    with_version_at(input.at, state_, [&](const RankedVersion* in_force) {
      ranking_->observe({input.at, state_.rank_of(input.value)}, input.dated, in_force);
    });
  }

  void observe(const Input& input, ValueId value) {
    if (is_ranked(input)) rank(input);
    result_.observations.push_back({input.at, value, input.dated});
  }

  Rivals listed_rivals_at(Time at) {
    if (!listed_rivals_) listed_rivals_ = listed_rivals(load_.inputs, state_);
    return equal_span(*listed_rivals_, at, &Input::at);
  }

  bool loses_to_listed(const Input& input) {
    if (!input.dated || !is_ranked(input)) return false;
    return std::ranges::any_of(listed_rivals_at(input.at), [&](const Input& rival) {
      return ranking_->is_below(state_.rank_of(input.value), state_.rank_of(rival.value));
    });
  }

  // A rank that a snapshot has seen only because it rejected the key's row.
  bool meets_spared_rank(const Input& input) {
    const Version stored = state_.stretch_at(input.at);
    if (!input.dated || stored.value == kAbsent || stored.period.start == input.at) return false;
    Recaller* recaller = state_.recaller();
    return recaller != nullptr && has_only_rejects(input.at, *recaller);
  }

  // Where an extract's row starts at another time than its date, the rank that is stored there is no rival's.
  bool is_outranked(const Input& input) {
    if (!loses(input, state_) || meets_spared_rank(input)) return loses_to_listed(input);
    if (!input.dated || !meets_extract(input.at, state_)) return true;
    const RowsOfDate rows = rows_of_date(input.at, *state_.extracts());
    if (rows == RowsOfDate::kElsewhere && !listed_rivals_at(input.at).empty()) return loses_to_listed(input);
    return rows != RowsOfDate::kNone;
  }

  // A lower row stands in for a rejected one. False if none of the rivals counts.
  bool observe_highest(Rivals rivals) {
    const Time at = rivals.front().at;
    const auto counts = [&](const Input& input) { return input.kind != Kind::kSkipped && !is_outranked(input); };
    for (const Input* highest = &rivals.back(); !rivals.empty(); rivals = without_highest(rivals)) {
      const Input& input = rivals.back();
      if (!counts(input)) {
        if (rejects_outranked(input, {at, kNever})) continue;
        if (&input == highest && (input.is_row() || input.kind == Kind::kDeletion)) result_.outranked.push_back(at);
        if (refill_) refill_->lend(input);
        while (rivals.size() > 1 && without_highest(rivals).back().is_reserve) rivals = without_highest(rivals);
        continue;
      }
      const bool is_filled = filler_ != nullptr && input.is_row();
      const bool is_refilled = is_filled && refill_ && input.dated;
      ValueId before = kAbsent;
      if (is_filled) before = is_refilled ? refill_->before(input, lenders_of(rivals, {at, kNever})) : held_before(at);
      const Rivals folded = is_refilled ? rivals.last(1) : rivals;
      if (const std::optional<ValueId> value = complete(folded, before, {at, kNever}, counts)) {
        observe(input, *value);
        return true;
      }
    }
    return false;
  }

  // What the key holds when the rows of `at` come: the last word before them, of this load or of an earlier one.
  ValueId held_before(Time at) {
    std::optional<Observation> last;
    if (!result_.observations.empty()) last = result_.observations.back();
    auto own = is_skipped_throughout() ? load_.snapshots.begin() : std::ranges::lower_bound(load_.snapshots, at);
    while (own != load_.snapshots.begin() && (!last || *(own - 1) > last->at)) {
      if (!std::ranges::binary_search(silent_, *--own)) last = {*own, kAbsent, true};
    }
    return last && !was_observed(last->at, at) ? last->value : state_.stretch_at(at).value;
  }

  // A late row passes its values on to the stored observations after it that kept theirs, up to `until`.
  void pass_values_on(Time until) {
    if (refill_) refill_->advance_to(until);
  }

  void close_unlisted() {
    const Time at = load_.key_list;
    pass_values_on(at);
    if (state_.stretch_at(at).value != kAbsent) result_.observations.push_back({at, kAbsent, true});
  }

  void choose_snapshots() {
    result_.snapshots = load_.snapshots;
    if (silent_.empty() && !is_skipped_throughout()) return;
    Vector<Time> speaking;
    for (const Time at : load_.snapshots) {
      const bool speaks = is_skipped_throughout()
                              ? std::ranges::binary_search(result_.observations, at, {}, &Observation::at)
                              : !std::ranges::binary_search(silent_, at);
      if (speaks) speaking.push_back(at);
      if (!speaks && state_.stretch_at(at).value != kAbsent) result_.spared.push_back(at);
    }
    result_.snapshots = speaking;
  }

  // Extracts.

  // The dates of the inputs that the extract lists: the last, and a row that its deletion goes with.
  Period listed_dates() const {
    Period dates{kNever, kNever};
    const Input* last = nullptr;
    int count = 0;
    for (const Input& input : load_.extract.exists() ? load_.inputs : std::span<const Input>()) {
      if (input.kind == Kind::kSkipped || (load_.extract.schedules && input.at > load_.extract.at)) continue;
      if (last == nullptr || last->at != input.at) ++count;
      dates = {std::min(dates.start, input.at), input.at + 1};
      last = &input;
    }
    if (last != nullptr && (count > 2 || last->is_row())) dates.start = last->at;
    return dates;
  }

  bool outranks_stored(const Input& input) {
    return is_ranked(input) && ranking_->is_below(ranking_->stored_within({input.at, input.at + 1}).front().own,
                                                  state_.rank_of(input.value));
  }

  // A row cannot lose by its rank, as it replaces no observation of its date that it does not outrank.
  void list_highest(Rivals rivals) {
    const Time at = std::max(rivals.front().at, load_.extract.at);
    const auto counts = [](const Input& input) { return input.kind != Kind::kSkipped; };
    ValueId before = kAbsent;
    if (filler_ != nullptr) before = rows_.empty() ? held_before(at) : rows_.back().value;
    for (; !rivals.empty(); rivals = without_highest(rivals)) {
      const std::optional<ValueId> value =
          counts(rivals.back()) ? complete(rivals, before, {at, kNever}, counts) : std::nullopt;
      if (!value) continue;
      rows_.push_back({rivals.back().at, *value, true});
      listed_.push_back(&rivals.back());
      const Time date = rivals.back().at;
      if (date >= load_.extract.at && loses(rivals.back(), state_)) yielding_.push_back(date);
      if (!outranks_stored(rivals.back())) return;
      outranking_.push_back(date);
      if (ranking_->rank_of({date, date + 1}) != kNoRank) ranked_.push_back(date);
      return;
    }
  }

  // A source that keeps a key's earlier rows sends them each time, and taking them again would read all of its past.
  void drop_known_changes(ExtractFacts& facts) {
    const bool is_timely = !facts.has_extract_from(load_.extract.at);
    const auto is_known = [&](const Observation& row) {
      if (row.at < facts.pruned_before()) return true;
      return is_timely && row.at != kDawn && same(facts.stretch_at(row.at).value, row.value) &&
             (facts.stretch_at(row.at + -1).period.end == row.at || facts.evidence_after(row.at + -1) == row.at);
    };
    result_.observations.erase_if([&](const Observation& row) {
      if (!is_known(row)) return false;
      result_.outranked.push_back(row.at);
      return true;
    });
  }

  void rewrite_history() {
    ExtractFacts& facts = *state_.extracts();
    const Time lent = lends_at();
    if (load_.extract.exists()) drop_known_changes(facts);
    std::optional<ExtractRefill> refill;
    if (Recaller* recaller = state_.recaller()) refill.emplace(load_, result_, listed_, facts, *recaller);
    result_.rewrite = rewrite({result_.observations, result_.snapshots, load_.extract, rows_, !load_.inputs.empty(),
                               refill ? &*refill : nullptr, outranking_, ranked_, yielding_, kNever, false, lent},
                              facts);
    if (ranking_ != nullptr) rank_rewritten(*result_.rewrite);
  }

  void rank_date_alone(const Input& input) {
    const RankId next = ranking_->stored_within({input.at + 1, input.at + 2}).front().own;
    ranking_->observe({input.at, state_.rank_of(input.value)}, true, nullptr);
    if (next != kNoRank && ranking_->rank_of({input.at + 1, input.at + 2}) == kNoRank)
      ranking_->observe({input.at + 1, next}, true, nullptr);
  }

  // A version that has moved takes its rank along, but a time that was observed keeps that observation's.
  void rank_rewritten(const Rewrite& rewritten) {
    const auto is_taken = [&](Time at) {
      if (at >= rewritten.taken_from) return std::ranges::binary_search(rewritten.sighted, at);
      return at != kDawn && state_.extracts()->evidence_after(at + -1) == at;
    };
    for (const auto [period, value] : rewritten.periods) {
      for (const RankedVersion& part : value != kAbsent ? ranking_->stored_within(period) : Vector<RankedVersion>()) {
        if (!is_taken(part.period.start)) ranking_->move_over({part.period.start, state_.rank_of(value)});
      }
    }
    for (std::size_t index = 0; index < listed_.size(); ++index) {
      Input input = *listed_[index];
      // It outranks the later arrivals of its date, wherever it starts.
      if (input.at != rewritten.in_force_from[index] && std::ranges::binary_search(outranking_, input.at) &&
          !is_taken(input.at))
        rank_date_alone(input);
      input.at = rewritten.in_force_from[index];
      if (!is_ranked(input) || input.at == kNever || is_taken(input.at) || loses(input, state_)) continue;
      if (same(state_.stretch_at(input.at).value, rows_[index].value)) {
        rank(input);
      } else {
        ranking_->observe({input.at, state_.rank_of(input.value)}, true, nullptr);
      }
    }
  }

  // Inputs with periods.

  // A stretch within which neither the stored version nor the stored rank changes.
  struct Part {
    Version stored;
    RankId stored_rank;
    // What the input makes of it, unless it loses there.
    std::optional<ValueId> value{};
  };

  void resolve_periods() {
    bool has_rejects = false;
    for (std::span<const Input> rest = load_.inputs; !rest.empty();) {
      Rivals rivals = take_rivals(rest);
      for (; !rivals.empty() && !replace_by_highest(rivals); rivals = without_highest(rivals)) continue;
      has_rejects = has_rejects || rivals.empty();
    }
    // A rejected row's period may not have been read, so any snapshot may have been meant to list the key.
    if (!has_rejects && !load_.snapshots.empty()) close_between_periods();
    Vector<Period> replaced;
    for (const Version& each : result_.periods) replaced.push_back(each.period);
    result_.recalled = recall_around(replaced, state_);
  }

  Vector<Part> parts_of(const Input& input) {
    const Period whole{input.at, input.until};
    Vector<Part> parts;
    const auto cut = [&](Period period, RankId rank) {
      for (Time at = period.start; at < period.end; at = parts.back().stored.period.end) {
        const Version stored = state_.stretch_at(at);
        parts.push_back({{stored.period.intersection({at, period.end}), stored.value}, rank});
      }
    };
    if (!is_ranked(input)) cut(whole, kNoRank);
    for (const RankedVersion& ranked : is_ranked(input) ? ranking_->stored_within(whole) : Vector<RankedVersion>()) {
      cut(ranked.period, ranked.own);
    }
    return parts;
  }

  // False if the highest rival is rejected, which it is for its whole period or not at all.
  bool replace_by_highest(Rivals rivals) {
    const Input& input = rivals.back();
    if (input.kind == Kind::kSkipped) return false;
    const Vector<Part> parts = parts_of(input);
    for (Part& part : parts) {
      const auto counts = [&](const Input& rival) {
        return rival.kind != Kind::kSkipped &&
               (!is_ranked(rival) || !ranking_->is_below(state_.rank_of(rival.value), part.stored_rank));
      };
      if (!counts(input)) {
        if (rejects_outranked(input, part.stored.period)) return false;
        continue;
      }
      part.value = complete(rivals, part.stored.value, part.stored.period, counts);
      if (!part.value) return false;
    }
    replace_parts(input, parts);
    return true;
  }

  void replace_parts(const Input& input, std::span<const Part> parts) {
    const std::size_t first = result_.periods.size();
    std::optional<Change> change;
    for (const auto& [stored, stored_rank, value] : parts) {
      if (!value) continue;
      if (is_ranked(input)) ranking_->observe_period(stored.period, state_.rank_of(input.value), *value == kAbsent);
      const Change here = classify(stored.value, *value, !same(stored.value, *value));
      change = combined(change.value_or(here), here);
      Version* last = result_.periods.size() > first ? &result_.periods.back() : nullptr;
      if (last != nullptr && last->period.end == stored.period.start && same(last->value, *value)) {
        last->period.end = stored.period.end;
      } else {
        result_.periods.push_back({stored.period, *value});
      }
    }
    if (change) result_.period_outcomes.push_back({input.at, *change});
    if (!change) result_.outranked.push_back(input.at);
  }

  bool same(ValueId left, ValueId right) {
    return left == right || (left != kAbsent && right != kAbsent && state_.same(left, right));
  }

  // A snapshot that falls in none of the key's periods closes it, until an earlier load saw it again. Its later periods
  // in this load only interrupt that gap, as they would if they came in loads of their own.
  void close_between_periods() {
    const std::span<const Input> inputs = load_.inputs;
    Time closed_until = kDawn;
    for (Time at = load_.snapshots.front(); at != kNever;) {
      const auto next = std::ranges::upper_bound(inputs, at, {}, &Input::until);
      const Version stored = state_.stretch_at(at);
      Time end = std::min(stored.period.end, next != inputs.end() ? next->at : kNever);
      if (end <= at) {
        end = next->until;
      } else if (stored.value != kAbsent) {
        if (at >= closed_until) {
          closed_until = std::min({stored.period.end, state_.evidence_after(at), state_.key_list_after(at)});
          result_.closings.push_back(at);
        }
        end = std::min(end, closed_until);
        result_.periods.push_back({{at, end}, kAbsent});
      }
      at = end < closed_until ? end : first_after(load_.snapshots, end + -1);
    }
    std::ranges::sort(result_.periods, {}, [](const Version& each) { return each.period.start; });
  }

  const KeyLoad& load_;
  KeyState& state_;
  Filler* filler_;
  Ranking* ranking_;
  Resolution& result_;
  std::optional<Refill> refill_;
  // The snapshots at whose time no input of the key counts.
  Vector<Time> silent_;
  // What an extract lists, and the inputs that say so.
  Vector<Observation> rows_;
  Vector<const Input*> listed_;
  Vector<Time> outranking_;
  Vector<Time> ranked_;
  Vector<Time> yielding_;
  // Read when the first ranked change needs them.
  std::optional<Vector<Input>> listed_rivals_;
};

}  // namespace

bool loses(const Input& input, KeyState& state) {
  Ranking* ranking = input.ranked ? state.ranking() : nullptr;
  return ranking != nullptr && with_version_at(input.at, state, [&](const RankedVersion* in_force) {
           return ranking->loses({input.at, state.rank_of(input.value)}, input.dated, in_force);
         });
}

// The state may know of other keys' extracts too, but the replay of an undo must come to the same answer.
bool meets_extract(Time from, KeyState& state) {
  if (!state.has_extract_from(from)) return false;
  ExtractFacts& facts = *state.extracts();
  return first_after(facts.full_extracts(), just_before(from)) != kNever || !facts.listings_from(from).empty();
}

bool survives(const Input& input, const Resolution& resolution) {
  const auto own_time =
      equal_span(resolution.completed, input.at, [](const Resolution::Completed& each) { return each.input->at; });
  const auto is_rejected = [&](const Input* rival) {
    return std::ranges::any_of(
        own_time, [&](const Resolution::Completed& each) { return each.input == rival && each.value == kAbsent; });
  };
  if (input.kind == Kind::kSkipped || is_rejected(&input)) return false;
  const Input* highest = &input;
  while (highest->is_reserve && is_rejected(highest + 1)) ++highest;
  return !highest->is_reserve;
}

void resolve(const KeyLoad& load, KeyState& state, Filler* filler, Resolution& result) {
  assert(result.is_empty());
  Resolver(load, state, filler, result).run();
}

}  // namespace zipper::core
