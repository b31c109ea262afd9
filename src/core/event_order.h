// The order of one key's change events. The log decides it, and clocks only date the versions. A merge goes by time and
// then by rank, so each new event gets the time and the rank that put it in its place:
//
//   arrival  position  clock   is dated  because
//   1        200       10:07   10:07
//   2        300       10:05   10:07     it comes after 200, and wins at that time by its rank
//   3        100       10:09   10:07     it comes before 200, and so loses, but can lend it a value
//
// A snapshot's row is not in the log. It follows a change only if it is later by both position and clock, since a
// change that commits after the snapshot began may have been logged before it, and a row may be read long after.
//
// A truncation, or a whole snapshot, is a *barrier*: it is a deletion for each key that has no event of its own there.
#pragma once

#include "core/event_kind.h"
#include "core/ranking.h"

namespace zipper::core {

struct Event {
  // What it is merged with. The rank is its position, unless that would lose against the event before it.
  Time at;
  RankId rank;

  RankId position;
  // Its clock, in microseconds.
  std::int64_t instant;
  std::uint16_t kind = 0;
  // Of its values. Equal ones at one position are one event.
  std::uint64_t hash = 0;
  // It rises among the events of one position.
  std::int64_t arrival = 0;

  // The caller's number for a new event, or for a barrier.
  std::int32_t source = kStored;
  static constexpr std::int32_t kStored = -1;
  bool is_barrier = false;
  bool is_repeat = false;
  // It comes before a stored event of its time, but would not lose to it. It must not be merged.
  bool is_dropped = false;

  bool is(EventKind flag) const { return (kind & flag) != 0; }
  bool is_stored() const { return source == kStored; }
};

class Positions {
 public:
  // Negative if `left` is the earlier.
  virtual int compare(RankId left, RankId right) = 0;
  // False if the load that brought the barrier has been taken back. Asking may be costly.
  virtual bool holds(const Event& barrier) = 0;

 protected:
  ~Positions() = default;
};

// Puts events that were merged at one time in their order.
Vector<Event> order_stored(std::span<Event> events, Positions& positions);

// All the key's events in their order. `stored` are in order and keep their times. `arrivals` are in the order of their
// lines, and `barriers` in that of their positions. Both come with their own times.
Vector<Event> order_events(std::span<const Event> stored, std::span<Event> arrivals, std::span<const Event> barriers,
                           Positions& positions);

}  // namespace zipper::core
