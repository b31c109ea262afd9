// A key's events from some time on, as the rules of core/extracts.h take them: reading them back from what is stored,
// and working out which listings must be stored for them.
#pragma once

#include <optional>

#include "core/extracts.h"

namespace zipper::core {

inline Time just_before(Time time) { return time == kDawn ? kDawn : time + -1; }

// The instant of a listing that is not stored.
inline constexpr std::int64_t kUnknownInstant = std::numeric_limits<std::int64_t>::min();

// An event other than an extract.
struct Sighted {
  // A key list is what missing_at leaves of rows with their own ends. It saw only whether the key was present.
  enum class Kind : std::uint8_t { kDated, kSnapshot, kKeyList };

  Time at;
  ValueId value;
  Kind kind;
  bool has_evidence = false;
  bool is_new = false;
  // A snapshot that rejected the key's row says nothing of it.
  bool is_silent = false;
};

struct Listed : Listing {
  // Its place among the load's rows, or -1.
  std::int32_t new_row = -1;
  bool is_new = false;
};

// What a key holds until the next one starts.
struct Stretch {
  Time start;
  ValueId value;
  // The last row that was observed within it, if that is among the events.
  ValueId newest = kAbsent;
  bool is_newest_new = false;
};

inline bool same_value(ValueId left, ValueId right, KeyFacts& facts) {
  return left == right || (left != kAbsent && right != kAbsent && facts.same(left, right));
}

bool same_listings(std::span<const Listing> left, std::span<const Listing> right, KeyFacts& facts);

// What listings_to_store() would give, if anything, for a key's only row in an extract that is later than all the key's
// events. The row equals the key's open version, and is dated from that version's `start` up to the extract.
std::optional<Listing> listing_of_repeat(const Extract& extract, Time date, Time start);

// The stretch that holds at `time`. Before the first of the sorted ones, that is the stored one.
Stretch stretch_in(std::span<const Stretch> stretches, Time time, ExtractFacts& facts);

class KeyEvents {
 public:
  KeyEvents(Time from, ExtractFacts& facts);

  Time from() const { return from_; }
  // What the key held before them.
  Stretch before() const { return before_; }
  Vector<Listed>& listed() { return listed_; }
  Vector<Sighted>& sighted() { return sighted_; }

  // `refiller` may be nullptr.
  void read_sighted(Refiller* refiller);
  void sort_listed();
  // Takes the versions for the truth, where the events do not lead to them. It needs all of the key's events.
  void overrule(Refiller* refiller);

  // The listings that differ from the stored ones, once the events have made these stretches. Those before the first
  // stretch are as they are stored.
  Vector<Listings> listings_to_store(std::span<const Stretch> stretches, std::span<const Time> full_extracts);

 private:
  void add_unstored();
  void find_dated_back();
  Stretch held(Time time, std::size_t next, std::span<const Stretch> stretches = {});
  Listing as_stored(std::size_t index, std::span<const Stretch> stretches);
  bool goes_without_saying(std::size_t index, std::span<const Stretch> stretches);

  Time from_;
  ExtractFacts& facts_;
  Vector<Listing> stored_;
  Stretch before_{kDawn, kAbsent};
  Vector<Listed> listed_;
  Vector<Sighted> sighted_;
  // The places of the listings that are dated back. Their starts ascend.
  Vector<std::size_t> dated_back_;
};

}  // namespace zipper::core
