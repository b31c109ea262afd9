// Converts between a table's period columns, with their grain, bounds and open end, and the core's times.
#pragma once

#include "pg/memory.h"

#include "core/time.h"

namespace zipper {

using core::kDawn;
using core::kNever;
using core::Period;
using core::Time;

class Calendar {
 public:
  Calendar() = default;
  // Refuses (22023) a type, bounds, open end or time zone that cannot work.
  Calendar(Oid type, int32 modifier, const char* bounds, const char* open_end, const char* time_zone);

  Oid type() const { return type_; }
  int32 modifier() const { return modifier_; }
  bool is_daily() const { return type_ == DATEOID; }
  // Whether the end column holds the last day in force, not the first one after it.
  bool inclusive() const { return inclusive_; }
  // What the end column of a current version holds.
  NullableDatum open_end() const { return {to_datum(open_end_), open_is_null_}; }
  // In the form that means the same in every connection and time zone. Refuses (22023) one that a write could reach.
  const char* spell_open_end() const;

  Time from_datum(Datum value) const { return Time{is_daily() ? DatumGetDateADT(value) : DatumGetTimestamp(value)}; }
  Datum to_datum(Time time) const {
    return is_daily() ? DateADTGetDatum(static_cast<DateADT>(ticks(time))) : TimestampGetDatum(ticks(time));
  }
  Time read_end(Datum value, bool is_null) const {
    if (is_null || from_datum(value) >= open_end_) return kNever;
    return from_datum(value) + (inclusive_ ? 1 : 0);
  }
  // For a period that is to be written. No day follows -infinity, so nothing can last through it.
  Time read_given_end(Datum value, bool is_null) const {
    return !is_null && is_daily() && DATE_IS_NOBEGIN(DatumGetDateADT(value)) ? from_datum(value)
                                                                             : read_end(value, is_null);
  }
  NullableDatum write_end(Time end) const {
    return end == kNever ? open_end() : NullableDatum{to_datum(end + (inclusive_ ? -1 : 0)), false};
  }

  // As PostgreSQL casts it on the caller's connection, and back.
  Time from_argument(TimestampTz time) const;
  TimestampTz to_result(Time time) const;
  // The day that holds the time, in the table's time zone.
  DateADT day(Time time) const;
  const char* text(Time time) const;

  // The time that holds the instant, in the table's time zone.
  Time time_of(TimestampTz time) const;
  // The transaction's start, in the table's time zone.
  Time clock() const;
  // For a shard: while it works for a call on the coordinator, the clock is that call's.
  void follow_origin() { follows_origin_ = true; }
  void pin_clock(TimestampTz time) { pinned_ = time; }
  // What separates the versions that two transactions write at one clock time.
  int64 step() const { return step_; }
  Time tomorrow() const { return clock() + (is_daily() ? 1 : USECS_PER_DAY); }
  // The time by now, which no transaction's clock is ahead of.
  Time wall_clock() const;
  // Takes the text of an interval.
  void set_horizon(const char* horizon);
  // The end of the horizon, or without one a day after the clock.
  Time latest_writable() const { return horizon_ == nullptr ? tomorrow() : end_of_horizon(); }
  // Refuses (22008) a later time.
  void require_writable(Time time) const;

 private:
  Timestamp local_time(TimestampTz time) const;
  Time parse(const char* value) const;
  Time end_of_horizon() const;

  Oid type_ = InvalidOid;
  int32 modifier_ = -1;
  bool inclusive_ = false;
  bool open_is_null_ = false;
  Time open_end_ = kNever;
  pg_tz* zone_ = nullptr;
  int64 step_ = 0;
  const Interval* horizon_ = nullptr;
  bool follows_origin_ = false;
  TimestampTz pinned_ = 0;
  // Time zone arithmetic is too slow to repeat for each row.
  mutable TimestampTz clock_read_at_ = DT_NOBEGIN;
  mutable Time clock_{};
  mutable Time horizon_from_ = kDawn;
  mutable Time horizon_end_{};
};

bool is_period_type(Oid type);

}  // namespace zipper
