#include "core/event_order.h"

#include <algorithm>
#include <cassert>

namespace zipper::core {
namespace {

class Log {
 public:
  explicit Log(Positions& positions) : positions_(positions) {}

  // In this order, each is mostly added at the end.
  void sort(std::span<Event> arrivals) {
    std::ranges::sort(arrivals, [&](const Event& left, const Event& right) {
      const auto group = [](const Event& each) {
        return std::pair{each.is(kEventIsRead), each.is(kEventLacksPosition)};
      };
      if (group(left) != group(right)) return group(left) < group(right);
      if (const int order = positions_.compare(left.position, right.position); order != 0) return order < 0;
      if (left.is(kEventComesFirst) != right.is(kEventComesFirst) && has_positions(left, right))
        return left.is(kEventComesFirst);
      const bool goes_by_clock = left.is(kEventIsRead) || left.is(kEventLacksPosition);
      return goes_by_clock && left.instant != right.instant ? left.instant < right.instant
                                                            : left.arrival < right.arrival;
    });
  }

  // A stored event joins only when a new one reaches it, so that a log that is sent again is not searched for each.
  void add_all(std::span<const Event> stored, std::span<Event> arrivals) {
    sort(arrivals);
    const std::size_t rising = start_of_rise(stored);
    std::size_t next = 0;
    const auto can_wait = [&](const Event& event) {
      return next >= rising && is_placed_change(event) && is_placed_change(stored[next]) &&
             positions_.compare(stored[next].position, event.position) > 0;
    };
    for (const Event& event : arrivals) {
      while (next < stored.size() && !can_wait(event)) events_.push_back(stored[next++]);
      add(event);
    }
    for (const Event& event : stored.subspan(next)) events_.push_back(event);
  }

  void add_stored(std::span<Event> events) {
    sort(events);
    for (const Event& event : events) events_.insert(place_of(event), event);
  }

  void add_barrier(const Event& barrier) {
    const std::size_t place = place_of(barrier);
    const auto stands_for_it = [&](const Event& other) {
      if (!is_tied(other, barrier)) return false;
      if (!barrier.is(kEventIsRead)) return other.is(kEventDeletes);
      return !barrier.is(kEventLacksPosition) || other.instant >= barrier.instant;
    };
    if (place > 0 && !events_[place - 1].is(kEventDeletes) && std::ranges::none_of(events_, stands_for_it) &&
        positions_.holds(barrier)) {
      events_.insert(place, barrier);
    }
  }

  // A new event lies between the one before it and the next stored one.
  void date() {
    const Event* next = events_.begin();
    const Event* before = nullptr;
    const Event* highest = nullptr;
    for (Event& event : events_) {
      while (next != events_.end() && (next <= &event || !next->is_stored())) ++next;
      if (!event.is_stored()) date(event, before, highest, next != events_.end() ? next : nullptr);
      if (event.is_dropped) continue;
      before = &event;
      if (highest == nullptr || highest->at != event.at || positions_.compare(highest->position, event.position) < 0)
        highest = &event;
    }
  }

  Vector<Event> events() const { return events_; }

 private:
  static bool is_placed_change(const Event& event) { return !event.is(kEventIsRead) && !event.is(kEventLacksPosition); }

  // From this index on, each change has a position, and none has a lower one than the change before it.
  std::size_t start_of_rise(std::span<const Event> events) {
    const Event* after = nullptr;
    for (std::size_t index = events.size(); index-- > 0;) {
      const Event& event = events[index];
      if (event.is(kEventIsRead)) continue;
      if (!is_placed_change(event) || (after != nullptr && positions_.compare(event.position, after->position) > 0))
        return index + 1;
      after = &event;
    }
    return 0;
  }

  bool has_positions(const Event& left, const Event& right) const {
    return !left.is(kEventLacksPosition) && !right.is(kEventLacksPosition);
  }

  bool is_tied(const Event& left, const Event& right) {
    return left.is(kEventLacksPosition) == right.is(kEventLacksPosition) &&
           left.is(kEventIsRead) == right.is(kEventIsRead) && positions_.compare(left.position, right.position) == 0;
  }

  bool is_later_than_change(const Event& read, const Event& change) {
    return read.instant > change.instant &&
           (!has_positions(read, change) || positions_.compare(read.position, change.position) > 0);
  }

  // `earlier` is the one that arrived earlier, and so comes first in a tie.
  bool precedes(const Event& earlier, const Event& later) {
    if (earlier.is(kEventIsRead) != later.is(kEventIsRead))
      return earlier.is(kEventIsRead) ? !is_later_than_change(earlier, later) : is_later_than_change(later, earlier);
    if (!has_positions(earlier, later)) return earlier.instant <= later.instant;
    const int order = positions_.compare(earlier.position, later.position);
    if (order != 0) return order < 0;
    if (!earlier.is(kEventIsRead)) return earlier.is(kEventComesFirst) || !later.is(kEventComesFirst);
    // A snapshot closes a key before its own row for that key.
    return earlier.is(kEventDeletes) || (!later.is(kEventDeletes) && earlier.instant <= later.instant);
  }

  // The changes keep their order among themselves, wherever that leaves the snapshots' rows.
  std::size_t place_of(const Event& event) {
    std::size_t first = 0;
    std::size_t limit = events_.size();
    for (std::size_t index = events_.size(); index-- > 0;) {
      if (events_[index].is(kEventIsRead)) continue;
      const bool is_before = precedes(events_[index], event);
      if (!is_before) limit = index;
      if (is_before && !event.is(kEventIsRead)) {
        first = index + 1;
        break;
      }
    }
    while (limit > first && events_[limit - 1].is(kEventIsRead) && !precedes(events_[limit - 1], event)) --limit;
    // Once its snapshot has closed the key, a row must come after that to take it back, whatever changes have come
    // since.
    for (std::size_t index = limit; event.is(kEventIsRead) && index < events_.size(); ++index) {
      if (reopens(event, events_[index]) && events_[index].is_stored()) return index + 1;
    }
    // A snapshot's row also stays before a later snapshot's that lies further back.
    for (std::size_t index = 0; event.is(kEventIsRead) && index < limit; ++index) {
      if (events_[index].is(kEventIsRead) && !precedes(events_[index], event)) return index;
    }
    return limit;
  }

  // Without a position, an event that looks like an earlier one may well be another.
  void add(Event event) {
    std::size_t place = place_of(event);
    event.arrival = 0;
    for (std::size_t index = place; index-- > 0 && !event.is_repeat;) {
      const Event& other = events_[index];
      if (!is_tied(other, event) && !other.is(kEventIsRead)) break;
      if (!is_tied(other, event)) continue;
      event.arrival = std::max(event.arrival, other.arrival + 1);
      if (event.is(kEventLacksPosition) && !event.is(kEventIsRead)) break;
      if (other.hash != event.hash || other.instant != event.instant) continue;
      if (!other.is_stored()) return;
      event.is_repeat = true;
      place = index + 1;
    }
    events_.insert(place, event);
  }

  // A row that comes after its snapshot has closed the key takes that back.
  bool reopens(const Event& event, const Event& closing) {
    return closing.is(kEventIsRead) && closing.is(kEventDeletes) && !event.is(kEventDeletes) &&
           !event.is(kEventLacksPosition) && is_tied(closing, event);
  }

  // A new change keeps its own position as its rank, if the snapshot's row before it can take that too.
  void yield_to_next_change(Event& read, const Event* next) {
    const Time latest = next != nullptr ? next->at : kNever;
    for (const Event* other = &read; other != events_.end() && other != next; ++other) {
      if (other != &read && std::min(other->at, latest) > read.at) return;
      if (!is_placed_change(*other)) continue;
      if (positions_.compare(other->position, read.rank) < 0) read.rank = other->position;
      return;
    }
  }

  // `highest` has the highest position among the events of the time of `before`, up to that one.
  void date(Event& event, const Event* before, const Event* highest, const Event* next) {
    if (before != nullptr && (reopens(event, *before) || event.is_repeat || event.at <= before->at))
      event.at = before->at;
    if (next != nullptr) event.at = std::min(event.at, next->at);
    if (event.is(kEventIsRead)) yield_to_next_change(event, next);
    if (before != nullptr && event.at == before->at && positions_.compare(event.rank, before->rank) < 0)
      event.rank = before->rank;
    if (next == nullptr || event.at != next->at) return;
    // It must lose, and lends its values at its position. Those before it may have taken a snapshot's.
    if (positions_.compare(event.rank, event.position) > 0) event.rank = event.position;
    if (!event.is(kEventIsRead) && highest != nullptr && highest->at == event.at &&
        positions_.compare(event.rank, highest->position) < 0 &&
        positions_.compare(highest->position, next->position) < 0)
      event.rank = highest->position;
    event.is_dropped = positions_.compare(event.rank, next->rank) >= 0;
  }

  Positions& positions_;
  Vector<Event> events_;
};

}  // namespace

Vector<Event> order_stored(std::span<Event> events, Positions& positions) {
  Log log(positions);
  log.add_stored(events);
  return log.events();
}

Vector<Event> order_events(std::span<const Event> stored, std::span<Event> arrivals, std::span<const Event> barriers,
                           Positions& positions) {
  assert(std::ranges::is_sorted(stored, {}, &Event::at));
  Log log(positions);
  log.add_all(stored, arrivals);
  for (const Event& barrier : barriers) log.add_barrier(barrier);
  log.date();
  return log.events();
}

}  // namespace zipper::core
