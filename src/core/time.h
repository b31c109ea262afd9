// Times and periods as the timeline rules see them, whatever a table's grain, bounds and open end.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>

namespace zipper::core {

// Days or microseconds: the rules only ever compare times.
enum class Time : std::int64_t {};

inline constexpr Time kDawn{std::numeric_limits<std::int64_t>::min()};
inline constexpr Time kNever{std::numeric_limits<std::int64_t>::max()};

constexpr std::int64_t ticks(Time time) { return static_cast<std::int64_t>(time); }
constexpr Time operator+(Time time, std::int64_t step) { return Time{ticks(time) + step}; }

inline constexpr Time kLastTime = kNever + -1;

// Always half-open. A current version ends at kNever.
struct Period {
  Time start;
  Time end;

  constexpr bool is_open() const { return end == kNever; }
  constexpr bool is_empty() const { return end <= start; }
  constexpr bool contains(Time time) const { return start <= time && time < end; }
  constexpr Period intersection(Period other) const { return {std::max(start, other.start), std::min(end, other.end)}; }
  constexpr bool overlaps(Period other) const { return !intersection(other).is_empty(); }
  // The last time at which this period shows that its key was observed.
  constexpr Time last_boundary() const { return is_open() ? start : end; }
  constexpr bool operator==(const Period&) const = default;
};

// The first of the sorted times that is later than `time`, or kNever.
constexpr Time first_after(std::span<const Time> sorted, Time time) {
  const auto found = std::upper_bound(sorted.begin(), sorted.end(), time);
  return found == sorted.end() ? kNever : *found;
}

// The time of an undated write: the clock, but never before the key's latest observation. Another transaction's
// observation is stepped past, so that both keep their version; `step` is 0 where a day has only one version anyway.
constexpr Time stamp(Time clock, Time latest, bool latest_is_own, std::int64_t step) {
  if (latest < clock) return clock;
  return latest_is_own ? latest : latest + step;
}

}  // namespace zipper::core
