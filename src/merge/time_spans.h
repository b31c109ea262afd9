// Thins out the times of a load's rows where only the first, the last and their days matter. Of the times within one
// half of a day, it keeps the least and the greatest, as the others lie on the day of one of these in any time zone.
#pragma once

#include "catalog/calendar.h"

namespace zipper {

class TimeSpans {
 public:
  explicit TimeSpans(const Calendar& calendar) : is_daily_(calendar.is_daily()) {}

  // `keep` gets the times for which there is no more room.
  template <typename Keep>
  void add(Time at, const Keep& keep) {
    const int64 half_day = half_day_of(at);
    Span& span = spans_[static_cast<uint64>(half_day) % spans_.size()];
    if (span.is_used && half_day_of(span.first) == half_day) {
      span = {std::min(span.first, at), std::max(span.last, at), true};
      return;
    }
    give(std::exchange(span, {at, at, true}), keep);
  }

  template <typename Keep>
  void flush(const Keep& keep) {
    for (Span& span : spans_) give(std::exchange(span, {}), keep);
  }

 private:
  struct Span {
    Time first;
    Time last;
    bool is_used;
  };

  // The one around time 0 would be twice as long if the times before were not moved.
  int64 half_day_of(Time at) const {
    return is_daily_ ? ticks(at) : ticks(at) / (USECS_PER_DAY / 2) - (ticks(at) < 0 ? 1 : 0);
  }

  template <typename Keep>
  static void give(Span span, const Keep& keep) {
    if (span.is_used) keep(span.first);
    if (span.is_used && span.last != span.first) keep(span.last);
  }

  bool is_daily_;
  // Enough for eleven years of timestamps.
  std::array<Span, 8192> spans_{};
};

}  // namespace zipper
