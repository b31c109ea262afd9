#include "core/key_events.h"

#include <algorithm>
#include <tuple>

#include "core/sorted.h"

namespace zipper::core {
namespace {

using Kind = Listing::Kind;
using Shown = Listing::Shown;

std::span<const Time> times_from(std::span<const Time> sorted, Time from) {
  return {std::ranges::lower_bound(sorted, from), sorted.end()};
}

void sort_distinct(Vector<Time>& times) {
  std::ranges::sort(times);
  times.truncate(std::unique(times.begin(), times.end()) - times.begin());
}

}  // namespace

bool same_listings(std::span<const Listing> left, std::span<const Listing> right, KeyFacts& facts) {
  const auto fields = [](const Listing& each) {
    return std::tuple{each.order(), each.shown, each.start, each.is_overruled, each.is_last};
  };
  return std::ranges::equal(left, right, [&](const Listing& one, const Listing& other) {
    return fields(one) == fields(other) && same_value(one.value, other.value, facts);
  });
}

std::optional<Listing> listing_of_repeat(const Extract& extract, Time date, Time start) {
  if (!extract.exists() || (extract.is_full && date == start)) return std::nullopt;
  return Listing{extract.at, Kind::kRow, extract.at, extract.instant, date, kAbsent, Shown::kJustBefore};
}

Stretch stretch_in(std::span<const Stretch> stretches, Time time, ExtractFacts& facts) {
  const auto beyond = std::ranges::upper_bound(stretches, time, {}, &Stretch::start);
  if (beyond != stretches.begin()) return *(beyond - 1);
  const auto [period, value] = facts.stretch_at(time);
  return {period.start, value};
}

KeyEvents::KeyEvents(Time from, ExtractFacts& facts) : from_(from), facts_(facts) {
  if (facts.has_extract_from(from)) {
    stored_ = facts.listings_from(from);
    for (const Listing& listing : stored_) listed_.push_back({listing});
    add_unstored();
  }
  find_dated_back();
  for (std::size_t index = 0; index < listed_.size(); ++index) {
    Listing& listing = listed_[index];
    if (listing.shown == Shown::kNowhere) continue;
    const Stretch shown = held(listing.shown == Shown::kAtDate ? listing.date : just_before(listing.at), index + 1);
    listing.value = shown.value;
    // Its version has been removed, as by a prune.
    if (shown.value == kAbsent) listing.kind = listing.kind == Kind::kLacked ? Kind::kLacked : Kind::kSilent;
    if (shown.value == kAbsent || listing.kind != Kind::kLacked) continue;
    listing.kind = Kind::kRow;
    listing.date = shown.start;
  }
  if (from == kDawn) return;
  before_ = held(from + -1, 0);
  if (before_.value == kAbsent && before_.start != kDawn) before_.start = facts.gap_start(before_.start);
}

// Each is taken for lacked, until the versions show a row.
void KeyEvents::add_unstored() {
  Time last = kDawn;
  for (const Time at : times_from(facts_.full_extracts(), from_)) {
    if (at != last && !std::ranges::binary_search(stored_, at, {}, &Listing::at))
      listed_.push_back({{at, Kind::kLacked, at, kUnknownInstant, at, kAbsent, Shown::kJustBefore}});
    last = at;
  }
  sort_listed();
}

void KeyEvents::sort_listed() { std::ranges::sort(listed_, {}, &Listing::order); }

void KeyEvents::find_dated_back() {
  dated_back_.clear();
  for (std::size_t index = 0; index < listed_.size(); ++index) {
    if (listed_[index].is_dated_back()) dated_back_.push_back(index);
  }
}

// What the key held at `time` before the listing at `next`, and those after it, were taken.
Stretch KeyEvents::held(Time time, std::size_t next, std::span<const Stretch> stretches) {
  const std::size_t* later = std::ranges::lower_bound(dated_back_, next);
  if (later == dated_back_.end() || listed_[*later].start > time) return stretch_in(stretches, time, facts_);
  const Time start = listed_[*later].start;
  return start == kDawn ? Stretch{kDawn, kAbsent} : stretch_in(stretches, start + -1, facts_);
}

void KeyEvents::read_sighted(Refiller* refiller) {
  Vector<Time> starts;
  for (const Listing& listing : listed_) starts.push_back(listing.start);
  sort_distinct(starts);
  const Time before = just_before(from_);
  const Version first = facts_.stretch_at(before);
  Time boundary = from_ == kDawn && first.value != kAbsent ? kDawn : first.period.end;
  Time evidence = facts_.evidence_after(before);
  Time key_list = facts_.key_list_after(before);
  sighted_.clear();
  for (Time at = std::min({boundary, evidence, key_list}); at != kNever;
       at = std::min({boundary, evidence, key_list})) {
    const bool is_change = at == boundary && !std::ranges::binary_search(starts, at);
    const bool is_seen = at == evidence || is_change;
    if (is_seen || at == key_list) {
      const std::size_t next = std::ranges::upper_bound(listed_, at, {}, &Listing::at) - listed_.begin();
      Sighted::Kind kind = is_seen ? Sighted::Kind::kDated : Sighted::Kind::kKeyList;
      if (at == evidence && facts_.is_snapshot(at)) kind = Sighted::Kind::kSnapshot;
      sighted_.push_back({at, held(at, next).value, kind, at == evidence});
      sighted_.back().is_silent =
          kind == Sighted::Kind::kSnapshot && !is_change && refiller != nullptr && refiller->is_silent(at);
    }
    if (at == boundary) boundary = facts_.stretch_at(at).period.end;
    if (at == evidence) evidence = facts_.evidence_after(at);
    if (at == key_list) key_list = facts_.key_list_after(at);
  }
}

// Each boundary becomes a dated change, and a listing goes on counting only if it changes nothing.
void KeyEvents::overrule(Refiller* refiller) {
  listed_.erase_if([](const Listing& listing) { return listing.kind == Kind::kOpening; });
  bool is_first_row = true;
  for (Listing& listing : listed_) {
    const bool agrees = same_value(listing.value, facts_.stretch_at(just_before(listing.at)).value, facts_);
    listing.is_overruled = !agrees || !listing.is_last || (listing.has_row() && is_first_row);
    listing.start = kNever;
    is_first_row = is_first_row && !listing.has_row();
  }
  find_dated_back();
  read_sighted(refiller);
}

Listing KeyEvents::as_stored(std::size_t index, std::span<const Stretch> stretches) {
  Listing listing = listed_[index];
  const auto is_shown_at = [&](Time time) {
    return time < listing.at && same_value(listing.value, held(time, index + 1, stretches).value, facts_);
  };
  listing.shown = Shown::kNowhere;
  if (listing.has_row() && is_shown_at(just_before(listing.at))) {
    listing.shown = Shown::kJustBefore;
  } else if (listing.has_row() && listing.start == kNever && is_shown_at(listing.date)) {
    listing.shown = Shown::kAtDate;
  }
  if (listing.shown != Shown::kNowhere) listing.value = kAbsent;
  return listing;
}

// For the only listing at the time of an extract of every key.
bool KeyEvents::goes_without_saying(std::size_t index, std::span<const Stretch> stretches) {
  const Listing& listing = listed_[index];
  if (listing.start != kNever || listing.is_overruled || !listing.is_last || listing.extracted_at != listing.at)
    return false;
  const Stretch shown = held(just_before(listing.at), index + 1, stretches);
  if (listing.kind == Kind::kLacked) return shown.value == kAbsent;
  return listing.kind == Kind::kRow && listing.date == shown.start && same_value(listing.value, shown.value, facts_);
}

Vector<Listings> KeyEvents::listings_to_store(std::span<const Stretch> stretches, std::span<const Time> full_extracts) {
  find_dated_back();
  Vector<Time> times;
  for (const Listing& listing : listed_) times.push_back(listing.at);
  for (const Listing& listing : stored_) times.push_back(listing.at);
  for (const Time at : times_from(full_extracts, from_)) times.push_back(at);
  sort_distinct(times);

  Vector<Listings> changed;
  std::size_t next = 0;
  for (const Time at : times) {
    const std::size_t first = next;
    while (next < listed_.size() && listed_[next].at == at) ++next;
    const bool is_full = std::ranges::binary_search(full_extracts, at);
    Vector<Listing> all;
    if (is_full && next == first) all.push_back({at, Kind::kSilent, at, kUnknownInstant, at});
    if (!is_full || next != first + 1 || !goes_without_saying(first, stretches)) {
      for (std::size_t index = first; index < next; ++index) all.push_back(as_stored(index, stretches));
    }
    if (!same_listings(equal_span(stored_, at, &Listing::at), all, facts_)) changed.push_back({at, all});
  }
  return changed;
}

}  // namespace zipper::core
