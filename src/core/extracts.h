// The rules for extracts: loads that were read at one time, and whose rows have dates of their own (updated_at).
//
// A key's events are taken in the order of their times. An extract comes before the other events of its time.
//
//   day  event                     rule                                                   the versions after it
//   10   extract: Oslo, dated 1    A key starts at its own date when it is first listed.  Oslo 1-
//   20   extract: Bern, dated 9    That is later than day 1, so Bern starts at its date.  Oslo 1-8, Bern 9-
//   30   extract: Rome, dated 9    That is not later than day 9, so it starts on day 30.  ..., Bern 9-29, Rome 30-
//   35   dated change: Lima                                                               ..., Rome 30-34, Lima 35-
//   40   extract: Rome, dated 9    It repeats day 30, and so does not cut Lima short.     the same
//
// A late event can move the start of any later row. So the events from its time on are read back from what is stored,
// and are all taken again. They are in three places:
//
// - A dated change or a snapshot is a boundary or a piece of evidence, as in any table. Where a later extract has dated
//   a version back over it, it held the value from before that version.
// - What an extract says of a key is a *listing*. It is stored with the start that it has made, which tells that
//   boundary from a dated change, and with its values only if the versions do not show them.
// - An extract of every key needs no listing for a key that it lacks and that was absent anyway, nor for a row that is
//   the version in force, dated by that version's start.
#pragma once

#include <tuple>

#include "core/uncompared.h"

namespace zipper::core {

struct Extract {
  Time at = kNever;
  // Orders the extracts of one day. An extract with the same instant is a reload, and replaces this one.
  std::int64_t instant = 0;
  // Whether it lists every key (missing_at).
  bool is_full = false;
  // In a table with a horizon, a row that is dated after its extract is a scheduled change.
  bool schedules = false;

  bool exists() const { return at != kNever; }
};

struct Listing {
  // The numbers of both enums are stored.
  enum class Kind : std::uint8_t {
    kRow,
    kDeletion,
    kLacked,
    // The extract says nothing of the key, as its row was rejected or retracted.
    kSilent,
    // The key's first listed row, from its own date until the dated change that the key had before that extract.
    kOpening,
  };
  enum class Shown : std::uint8_t { kNowhere, kJustBefore, kAtDate };

  // The time of its extract, or its own date if that is later.
  Time at;
  Kind kind;
  Time extracted_at;
  std::int64_t instant;
  Time date;
  // As it is stored, it has a value only if that is shown nowhere.
  ValueId value = kAbsent;
  Shown shown = Shown::kNowhere;
  // The boundary that it has made, or kNever.
  Time start = kNever;
  // False for a row that another row of the key follows in the same extract.
  bool is_last = true;
  // Something that no event explains, such as a correction, has put other values in its place.
  bool is_overruled = false;

  bool has_row() const { return kind == Kind::kRow || kind == Kind::kOpening; }
  bool is_dated_back() const { return start < at; }
  auto order() const { return std::tuple{at, kind == Kind::kOpening, extracted_at, instant, date, kind}; }
};

// A key's listings of one time. They replace those that were stored for that time before.
struct Listings {
  Time at;
  std::span<const Listing> all;
};

// Takes all that were stored, sorted by time and then from the oldest to the newest, and gives those that count.
template <typename Stored>
Vector<Listing> latest_listings(std::span<const Stored> stored, Time from) {
  Vector<Listing> listings;
  for (const Stored& each : stored) {
    if (each.at < from || (&each != &stored.back() && (&each + 1)->at == each.at)) continue;
    for (const Listing& listing : each.all) listings.push_back(listing);
  }
  return listings;
}

// What the rules ask about a key. Unlike KeyFacts, it answers for any time.
class ExtractFacts : public KeyFacts {
 public:
  // The version in force at `time`. In a gap its value is kAbsent, and its period runs from `time` to the gap's end.
  virtual Version stretch_at(Time time) = 0;
  // For a time in a gap: the end of the version before it, or kDawn.
  virtual Time gap_start(Time time) = 0;
  virtual bool is_snapshot(Time time) = 0;
  virtual Time pruned_before() = 0;

  // These two may know of more extracts than there are, but of no fewer. The second gives kDawn for none.
  virtual bool has_extract_from(Time time) = 0;
  virtual Time extract_before(Time time) = 0;
  // The sorted times of the extracts of every key.
  virtual std::span<const Time> full_extracts() = 0;
  // Sorted by time, and within a time as they were given.
  virtual Vector<Listing> listings_from(Time time) = 0;

 protected:
  ~ExtractFacts() = default;
};

// Completes the events anew, from what the key holds just before each. core/extract_refill.h has it.
class Refiller {
 public:
  // As has_only_rejects() in core/recall.h.
  virtual bool is_silent(Time at) = 0;
  // For the events from that time on. False if none of them needs it.
  virtual bool begin(Time from, bool moves_versions) = 0;
  virtual ValueId dated(Time at, ValueId stored, ValueId before) = 0;
  // `new_row` is its place among NewEvents::rows, or -1.
  virtual ValueId listed(const Listing& listing, std::int32_t new_row, ValueId before) = 0;

 protected:
  ~Refiller() = default;
};

// What one load adds to a key's events, or takes from them.
struct NewEvents {
  // Both as for observe().
  std::span<const Observation> observations{};
  std::span<const Time> snapshots{};

  Extract extract{};
  // The key's whole rows in that extract, by date. A deletion has the value kAbsent.
  std::span<const Observation> rows{};
  // The key is in the extract, even if none of its rows counts.
  bool is_listed = false;
  // nullptr if the table has no journal.
  Refiller* refiller = nullptr;
  // The dates at which one of the rows outranks what a dated change or a snapshot may have observed.
  std::span<const Time> outranking{};
  // Those of them for which a rank is stored. A deletion without one always applies.
  std::span<const Time> ranked{};
  // The dates, from the extract's time on, at which one of the rows has a lower rank than is stored.
  std::span<const Time> yielding{};

  // Takes out the key's events of this time, and its rows of this date.
  Time retracted = kNever;
  // The extracts of that time are gone for all keys.
  bool retracts_extracts = false;
  // The first time at which a row has lost by its rank, but may lend its values to a higher one.
  Time lends_at = kNever;
};

// How a key's history changes.
struct Rewrite {
  // What differs from the stored versions, as for replace_periods().
  Vector<Version> periods;
  Vector<Time> sightings;
  Vector<Outcome> outcomes;
  Vector<Listings> listings;
  // The new versions, each with the last row that was observed within it.
  Vector<Version> newest;
  // The key's last row if the load has brought it, or kAbsent.
  ValueId new_last_row = kAbsent;
  // For each of NewEvents::rows, the time from which it is in force, or kNever if it is not.
  Vector<Time> in_force_from;
  // The times of the dated changes and snapshots that were taken again. Those before `taken_from` were not read.
  Vector<Time> sighted;
  Time taken_from = kDawn;
  // Its plan needs the versions that end at or after this time.
  Time from = kNever;
};

Rewrite rewrite(const NewEvents& events, ExtractFacts& facts);

// Where the key's rows of one date have taken effect. kElsewhere is for extracts' rows, if none starts at that date and
// no dated change or snapshot has observed the key then.
enum class RowsOfDate : std::uint8_t { kNone, kInPlace, kElsewhere };
RowsOfDate rows_of_date(Time time, ExtractFacts& facts);

// An overwritten value reaches only the versions given.
Plan plan_rewrite(std::span<const Version> versions, const Rewrite& rewrite, KeyFacts& facts, Values& values);

// For a key whose versions have been rolled back to `time`. A row of a later extract that had started by then stays,
// and counts as extracted at that time.
Vector<Listings> roll_back_listings(Time time, ExtractFacts& facts);

}  // namespace zipper::core
