#include "core/extracts.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "core/key_events.h"
#include "core/periods.h"

namespace zipper::core {
namespace {

using Kind = Listing::Kind;

bool is_a_row_of_the_source(const Listing& listing) {
  return listing.is_last && (listing.kind == Kind::kRow || listing.kind == Kind::kDeletion);
}

// Takes the events in order, and notes in each listing the start that it makes.
class Chronicle {
 public:
  Chronicle(KeyEvents& events, ExtractFacts& facts, Refiller* refiller = nullptr)
      : events_(events), facts_(facts), refiller_(refiller) {}

  Vector<Stretch> run() {
    if (events_.from() == kDawn) open_first_row();
    stretches_.push_back(events_.before());
    Sighted* sighted = events_.sighted().begin();
    for (Listed& listed : events_.listed()) {
      while (sighted != events_.sighted().end() && sighted->at < listed.at) take(*sighted++);
      take(listed);
    }
    while (sighted != events_.sighted().end()) take(*sighted++);
    return stretches_;
  }

 private:
  bool differs(ValueId value) const { return !same_value(value, stretches_.back().value, facts_); }

  void begin(Time start, ValueId value) {
    assert(start >= stretches_.back().start);
    if (start == stretches_.back().start) stretches_.truncate(stretches_.size() - 1);
    if (stretches_.empty() || differs(value)) stretches_.push_back({start, value});
  }

  void note_newest(ValueId value, bool is_new) {
    stretches_.back().newest = value;
    stretches_.back().is_newest_new = is_new;
  }

  // A key starts at its own date when it is first listed, even if a dated change comes between that and the extract.
  void open_first_row() {
    Vector<Listed>& listed = events_.listed();
    listed.erase_if([](const Listing& each) { return each.kind == Kind::kOpening; });
    const Listed* first = std::ranges::find_if(listed, &Listing::has_row);
    if (first == listed.end() || first->is_overruled || facts_.pruned_before() != kDawn) return;
    Time until = first->at;
    for (const Sighted& each : events_.sighted()) {
      if (each.at >= first->at) break;
      if (each.is_silent) continue;
      if (each.value != kAbsent && (each.at <= first->date || each.kind == Sighted::Kind::kSnapshot)) return;
      if (each.kind == Sighted::Kind::kDated && each.at > first->date) until = std::min(until, each.at);
    }
    if (until == first->at) return;
    is_first_row_new_ = first->is_new;
    const ValueId value = refiller_ != nullptr ? refiller_->listed(*first, first->new_row, first->value) : first->value;
    listed.push_back({{until, Kind::kOpening, until, kUnknownInstant, first->date, value}});
    events_.sort_listed();
  }

  void take(Sighted& sighted) {
    if (sighted.is_silent) return;
    if (refiller_ != nullptr) sighted.value = refiller_->dated(sighted.at, sighted.value, stretches_.back().value);
    const bool was_absent = stretches_.back().value == kAbsent;
    if (sighted.kind == Sighted::Kind::kKeyList && was_absent == (sighted.value == kAbsent)) return;
    const bool changes = differs(sighted.value);
    if (changes) begin(sighted.at, sighted.value);
    note_newest(sighted.value, sighted.is_new);
    if (sighted.kind != Sighted::Kind::kDated) {
      holds_dated_change_ = holds_dated_change_ && !changes;
    } else if (changes || !was_absent) {
      holds_dated_change_ = true;
    }
  }

  // For a listing that differs from what the key holds.
  bool is_passed_over(const Listed& listed) const {
    if (listed.is_overruled) return true;
    if (!listed.is_last) return !has_later_date(listed);
    if (!is_a_row_of_the_source(listed)) return false;
    // Where the row before it is not among the events, nothing has happened that could change what it did.
    if (previous_ == nullptr) return events_.from() != kDawn && !listed.is_new && listed.start == kNever;
    return holds_dated_change_ && listed.date == previous_->date && same_value(listed.value, previous_->value, facts_);
  }

  // Rule 1 goes by the row's date, and not by the time to which a prune moves its start.
  bool has_later_date(const Listing& listing) const {
    return std::min(listing.date, listing.at) > stretches_.back().start;
  }

  // No version can newly start in a time that was pruned.
  Time own_start(const Listing& listing) const {
    const Time date = std::min(listing.date, listing.at);
    return listing.start == date ? date : std::max(date, std::min(facts_.pruned_before(), listing.at));
  }

  void take(Listed& listed) {
    if (listed.kind == Kind::kSilent) return;
    if (refiller_ != nullptr && listed.kind == Kind::kRow && !listed.is_overruled)
      listed.value = refiller_->listed(listed, listed.new_row, stretches_.back().value);
    const bool changes = differs(listed.value);
    const bool is_passed = changes && is_passed_over(listed);
    const Stretch last = stretches_.back();
    const bool is_first = last.start == kDawn && last.value == kAbsent;
    const Time start = changes && (is_first || has_later_date(listed)) ? own_start(listed) : listed.at;
    listed.start = kNever;
    if (changes && !is_passed) {
      listed.start = start;
      begin(listed.start, listed.value);
    }
    if (!is_passed) note_newest(listed.value, listed.kind == Kind::kOpening ? is_first_row_new_ : listed.is_new);
    if (listed.is_last || (changes && !is_passed)) holds_dated_change_ = is_passed;
    if (is_a_row_of_the_source(listed)) previous_ = &listed;
  }

  KeyEvents& events_;
  ExtractFacts& facts_;
  Refiller* refiller_;
  Vector<Stretch> stretches_;
  // The key's row in the last extract that had one.
  const Listing* previous_ = nullptr;
  bool holds_dated_change_ = false;
  bool is_first_row_new_ = false;
};

Time end_of(std::span<const Stretch> stretches, const Stretch& stretch) {
  return &stretch == &stretches.back() ? kNever : (&stretch + 1)->start;
}

Vector<Version> differences(std::span<const Stretch> stretches, ExtractFacts& facts) {
  Vector<Version> periods;
  for (const Stretch& stretch : stretches) {
    const Time end = end_of(stretches, stretch);
    for (Time at = stretch.start; at < end;) {
      const Version stored = facts.stretch_at(at);
      const Period part{at, std::min(end, stored.period.end)};
      at = part.end;
      if (same_value(stored.value, stretch.value, facts)) continue;
      if (!periods.empty() && periods.back().period.end == part.start && part.start != stretch.start) {
        periods.back().period.end = part.end;
      } else {
        periods.push_back({part, stretch.value});
      }
    }
  }
  return periods;
}

class Rewriter {
 public:
  Rewriter(const NewEvents& added, ExtractFacts& facts)
      : added_(added),
        extract_(added.extract),
        facts_(facts),
        first_(std::min({extract_.at, added.retracted, added.lends_at,
                         added.observations.empty() ? kNever : added.observations.front().at,
                         added.snapshots.empty() ? kNever : added.snapshots.front()})) {}

  Rewrite run() {
    is_timely_ = first_ != kDawn && !facts_.has_extract_from(first_) && facts_.evidence_after(first_ + -1) == kNever &&
                 facts_.stretch_at(first_ + -1).period.is_open();
    KeyEvents events = read_events();
    result_.taken_from = events.from();
    const bool hid_a_listing = may_hide_a_listing(events);
    retract(events);
    add_sighted(events.sighted());
    add_listed(events);
    Vector<Stretch> stretches = Chronicle(events, facts_).run();
    result_.periods = differences(stretches, facts_);
    const bool meets_others = !is_timely_ || !events.sighted().empty();
    const bool moves_versions =
        !result_.periods.empty() || added_.lends_at != kNever || hid_a_listing || may_hide_a_listing(events);
    const bool is_refilled =
        meets_others && added_.refiller != nullptr && added_.refiller->begin(events.from(), moves_versions);
    if (is_refilled) {
      stretches = Chronicle(events, facts_, added_.refiller).run();
      result_.periods = differences(stretches, facts_);
    }
    result_.listings = events.listings_to_store(stretches, full_extracts_from(events.from()));
    note_sightings(events, stretches);
    note_outcomes(events, stretches);
    note_newest(stretches, is_refilled);
    return result_;
  }

 private:
  // The versions do not show what a listing did if a row of its own time follows, but that row may keep values from it.
  static bool may_hide_a_listing(KeyEvents& events) {
    return std::ranges::any_of(events.sighted(), [&](const Sighted& each) {
      return std::ranges::binary_search(events.listed(), each.at, {}, &Listing::at);
    });
  }

  // Reading as few of the events as the result depends on.

  // Whether the load only continues the key's last stretch.
  bool needs_no_past() {
    if (!is_timely_) return false;
    const Version last = facts_.stretch_at(first_ + -1);
    if (added_.rows.empty()) return true;
    const Time start = last.value == kAbsent ? facts_.gap_start(first_ + -1) : last.period.start;
    const Time date = added_.rows.front().at;
    // The key's first row may have to start before a dated change, or repeat one that was deleted at its own date.
    if (start == kDawn && last.value == kAbsent) return facts_.evidence_after(just_before(date)) == kNever;
    if (date < start || (!added_.outranking.empty() && (date == start || facts_.evidence_after(date + -1) == date)))
      return false;
    // A row that repeats the extract before is not dated after that.
    const Observation& row = added_.rows.back();
    return (added_.rows.size() == 1 && same_value(row.value, last.value, facts_)) ||
           row.at > facts_.extract_before(first_);
  }

  bool leads_to_versions(KeyEvents events) {
    Vector<Listed> copy;
    for (const Listed& listed : events.listed()) copy.push_back(listed);
    events.listed() = copy;
    return differences(Chronicle(events, facts_).run(), facts_).empty();
  }

  KeyEvents read_events() {
    if (needs_no_past()) return {first_, facts_};
    const Time first = std::min(first_, added_.outranking.empty() ? kNever : added_.outranking.front());
    if (const Time from = facts_.extract_before(first); from != kDawn) {
      KeyEvents recent(from, facts_);
      const auto is_earlier_row = [&](const Listing& each) {
        return each.at < first && each.kind == Kind::kRow && each.is_last;
      };
      const auto is_ahead = [](const Listing& each) { return each.at != each.extracted_at; };
      if (std::ranges::any_of(recent.listed(), is_earlier_row) && std::ranges::none_of(recent.listed(), is_ahead)) {
        recent.read_sighted(added_.refiller);
        if (leads_to_versions(recent)) return recent;
      }
    }
    KeyEvents all(kDawn, facts_);
    all.read_sighted(added_.refiller);
    if (!leads_to_versions(all)) all.overrule(added_.refiller);
    return all;
  }

  // Changing the events.

  void retract(KeyEvents& events) const {
    const Time at = added_.retracted;
    if (at == kNever) return;
    events.sighted().erase_if([&](const Sighted& each) { return each.at == at; });
    events.listed().erase_if([&](const Listing& each) { return each.extracted_at == at || each.date == at; });
  }

  void add_sighted(Vector<Sighted>& all) const {
    const Vector<Sighted> stored = std::exchange(all, {});
    const Sighted* old = stored.begin();
    auto observation = added_.observations.begin();
    auto snapshot = added_.snapshots.begin();
    while (observation != added_.observations.end() || snapshot != added_.snapshots.end()) {
      const bool has_observation = snapshot == added_.snapshots.end() ||
                                   (observation != added_.observations.end() && observation->at <= *snapshot);
      Sighted event{has_observation ? observation->at : *snapshot, kAbsent, Sighted::Kind::kDated, false, true};
      if (has_observation && !observation->dated && !facts_.sights_undated()) event.kind = Sighted::Kind::kSnapshot;
      if (has_observation) event.value = (observation++)->value;
      while (old != stored.end() && old->at < event.at) all.push_back(*old++);
      if (old != stored.end() && old->at == event.at) {
        if (old->kind == Sighted::Kind::kSnapshot) event.kind = old->kind;
        event.has_evidence = (old++)->has_evidence;
      }
      if (snapshot != added_.snapshots.end() && *snapshot == event.at) {
        event.kind = Sighted::Kind::kSnapshot;
        ++snapshot;
      }
      all.push_back(event);
    }
    while (old != stored.end()) all.push_back(*old++);
  }

  void add_listed(KeyEvents& events) const {
    if (!extract_.exists()) return;
    events.sighted().erase_if([&](const Sighted& each) {
      return std::ranges::binary_search(each.value != kAbsent ? added_.outranking : added_.ranked, each.at) &&
             (each.value != kAbsent || each.kind == Sighted::Kind::kDated);
    });
    Vector<Listed>& all = events.listed();
    const auto is_replaced = [&](const Listing& each) {
      return each.extracted_at == extract_.at && (each.instant == extract_.instant || each.instant == kUnknownInstant);
    };
    // A row that does not count leaves the key as it is.
    if (!added_.is_listed || !added_.rows.empty()) all.erase_if(is_replaced);
    if (!added_.is_listed)
      all.push_back({{extract_.at, Kind::kLacked, extract_.at, extract_.instant, extract_.at}, -1, true});
    for (std::int32_t index = 0; index < std::ssize(added_.rows); ++index) {
      const Observation& row = added_.rows[index];
      Listed listed{{std::max(extract_.at, row.at), row.value == kAbsent ? Kind::kDeletion : Kind::kRow, extract_.at,
                     extract_.instant, row.at, row.value},
                    index,
                    true};
      listed.is_last = &row == &added_.rows.back();
      all.push_back(listed);
      // Of two observations with the same key and time, the one that arrives last counts, unless its rank is lower.
      if (std::ranges::binary_search(added_.yielding, row.at)) continue;
      Sighted* rival = std::ranges::lower_bound(events.sighted(), row.at, {}, &Sighted::at);
      if (row.at == listed.at && rival != events.sighted().end() && rival->at == row.at) rival->value = row.value;
    }
    take_back_dates_ahead(all);
    events.sort_listed();
  }

  // A row that is dated after its extract starts at that date, unless a later extract has something else by then.
  void take_back_dates_ahead(std::span<Listed> all) const {
    const auto order_of = [](const Listing& each) { return std::pair{each.extracted_at, each.instant}; };
    for (bool has_moved = true; std::exchange(has_moved, false);) {
      for (Listing& ahead : all) {
        const auto overtakes = [&](const Listing& later) {
          // A row must not come after its own deletion, if that has been taken back.
          if (order_of(later) == order_of(ahead))
            return later.kind == Kind::kDeletion && later.date > ahead.date && later.at < ahead.at;
          return later.is_last && later.kind != Kind::kSilent && later.kind != Kind::kOpening &&
                 order_of(later) > order_of(ahead) &&
                 (later.at < ahead.at || (later.at == ahead.at && !same_value(later.value, ahead.value, facts_)));
        };
        if (ahead.at == ahead.extracted_at || std::ranges::none_of(all, overtakes)) continue;
        ahead.at = ahead.extracted_at;
        has_moved = true;
      }
    }
  }

  Vector<Time> full_extracts_from(Time from) const {
    Vector<Time> times;
    for (const Time at : facts_.has_extract_from(from) ? facts_.full_extracts() : std::span<const Time>()) {
      if (at >= from && (at != added_.retracted || !added_.retracts_extracts)) times.push_back(at);
    }
    if (extract_.is_full) times.insert(std::ranges::lower_bound(times, extract_.at) - times.begin(), extract_.at);
    return times;
  }

  // The result.

  void note_sightings(KeyEvents& events, std::span<const Stretch> stretches) {
    Vector<Time> starts;
    for (const Listing& listing : events.sighted().empty() ? std::span<Listed>() : events.listed())
      starts.push_back(listing.start);
    std::ranges::sort(starts);
    for (const Sighted& each : events.sighted()) {
      if (each.is_silent) continue;
      result_.sighted.push_back(each.at);
      const bool is_own_boundary = std::ranges::binary_search(stretches, each.at, {}, &Stretch::start) &&
                                   !std::ranges::binary_search(starts, each.at);
      if (each.kind == Sighted::Kind::kDated && !each.has_evidence && !is_own_boundary)
        result_.sightings.push_back(each.at);
    }
  }

  // `previous` is the time of the load's last change, which counts as made.
  Change change_at(Time at, Time& previous, std::span<const Stretch> stretches) {
    const bool follows = previous < at && facts_.stretch_at(previous).period.end > at;
    const ValueId before = follows ? stretch_in(stretches, at + -1, facts_).value : facts_.stretch_at(at).value;
    const ValueId after = stretch_in(stretches, at, facts_).value;
    const Change change = classify(before, after, !same_value(before, after, facts_));
    if (is_change(change)) previous = at;
    return change;
  }

  void note_outcomes(KeyEvents& events, std::span<const Stretch> stretches) {
    Time previous = kNever;
    for (const Sighted& each : events.sighted()) {
      if (!each.is_new) continue;
      const Change change = change_at(each.at, previous, stretches);
      if (is_change(change) || std::ranges::binary_search(added_.observations, each.at, {}, &Observation::at))
        result_.outcomes.push_back({each.at, change});
    }
    for (const Listed& listed : events.listed()) {
      if (!listed.is_new) continue;
      const Time at = std::min(listed.start, listed.at);
      Change change = listed.value == kAbsent ? Change::kStillAbsent : Change::kUnchanged;
      if (listed.start != kNever || added_.rows.size() <= 1) change = change_at(at, previous, stretches);
      // A change is signed where it takes effect, and not where another version may start at its date.
      if (listed.new_row >= 0 || is_change(change))
        result_.outcomes.push_back({is_change(change) ? at : listed.date, change});
      if (listed.new_row < 0) continue;
      assert(listed.new_row == std::ssize(result_.in_force_from));
      const Stretch held = stretch_in(stretches, at, facts_);
      const bool is_in_force = same_value(held.value, listed.value, facts_);
      result_.in_force_from.push_back(is_in_force ? std::max(held.start, std::min(listed.date, at)) : kNever);
    }
    std::ranges::sort(result_.outcomes, {}, &Outcome::at);
  }

  bool is_stored(Version version) {
    const Version stored = facts_.stretch_at(version.period.start);
    return stored.period == version.period && same_value(stored.value, version.value, facts_);
  }

  void note_newest(std::span<const Stretch> stretches, bool is_refilled) {
    result_.from = std::min(first_, result_.periods.empty() ? kNever : result_.periods.front().period.start);
    for (const Stretch& stretch : stretches) {
      if (stretch.value == kAbsent) continue;
      result_.new_last_row = stretch.is_newest_new ? stretch.newest : kAbsent;
      if (stretch.newest == kAbsent) continue;
      const Period period{stretch.start, end_of(stretches, stretch)};
      if (!is_refilled && !stretch.is_newest_new && is_stored({period, stretch.value})) continue;
      result_.newest.push_back({period, stretch.newest});
      result_.from = std::min(result_.from, result_.newest.back().period.end);
    }
  }

  const NewEvents& added_;
  const Extract& extract_;
  ExtractFacts& facts_;
  Time first_;
  // Whether all of the key's stored events are earlier.
  bool is_timely_ = false;
  Rewrite result_;
};

}  // namespace

Rewrite rewrite(const NewEvents& events, ExtractFacts& facts) { return Rewriter(events, facts).run(); }

RowsOfDate rows_of_date(Time time, ExtractFacts& facts) {
  if (time == kDawn || facts.evidence_after(time + -1) == time) return RowsOfDate::kInPlace;
  const Vector<Listing> listings = facts.listings_from(time);
  if (facts.stretch_at(time + -1).period.end == time && std::ranges::count(listings, time, &Listing::start) == 0)
    return RowsOfDate::kInPlace;
  RowsOfDate found = RowsOfDate::kNone;
  for (const Listing& each : listings) {
    if (each.date != time || !is_a_row_of_the_source(each)) continue;
    if (each.start == time) return RowsOfDate::kInPlace;
    found = RowsOfDate::kElsewhere;
  }
  return found;
}

Plan plan_rewrite(std::span<const Version> versions, const Rewrite& rewrite, KeyFacts& facts, Values& values) {
  Plan plan = replace_periods(versions, rewrite.periods, facts);
  plan.sightings = rewrite.sightings;
  plan.outcomes = rewrite.outcomes;
  if (!values.has_uncompared()) return plan;
  ValueId overwriting = rewrite.new_last_row;
  if (overwriting == kAbsent && !versions.empty()) overwriting = versions.back().value;
  for (Run& run : plan.runs) {
    const Version newest = stretch_at(rewrite.newest, run.period.start);
    if (newest.value != kAbsent && newest.period.end == run.period.end)
      run.value = values.take(run.value, Uncompared::kIgnored, newest.value);
    if (overwriting != kAbsent) run.value = values.take(run.value, Uncompared::kOverwritten, overwriting);
  }
  return plan;
}

Vector<Listings> roll_back_listings(Time time, ExtractFacts& facts) {
  KeyEvents events(time, facts);
  events.listed().erase_if([&](const Listing& each) { return each.at > time && each.start > time; });
  for (Listing& listing : events.listed()) {
    if (listing.at == time) continue;
    const Time start = listing.start;
    const ValueId value = facts.stretch_at(start).value;
    listing = {time,  value == kAbsent ? Kind::kDeletion : Kind::kRow,
               time,  std::numeric_limits<std::int64_t>::max(),
               start, value};
    listing.start = start;
  }
  const std::span<const Time> full = facts.full_extracts();
  return events.listings_to_store({}, {full.begin(), std::ranges::upper_bound(full, time)});
}

}  // namespace zipper::core
