#include "catalog/calendar.h"

#include "catalog/origin_clock.h"
#include "pg/sql.h"
#include "pg/types.h"

namespace zipper {

bool is_period_type(Oid type) { return type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID; }

Calendar::Calendar(Oid type, int32 modifier, const char* bounds, const char* open_end, const char* time_zone)
    : type_(type),
      modifier_(modifier),
      inclusive_(strcmp(bounds, "[]") == 0),
      open_is_null_(pg_strcasecmp(open_end, "null") == 0),
      zone_(pg_tzset(time_zone)) {
  if (!is_period_type(type)) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("grain must be date, timestamptz or timestamp, not %s", format_type_be(type)));
  }
  if (!inclusive_ && strcmp(bounds, "[)") != 0) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("bounds must be '[]' or '[)', not '%s'", bounds));
  }
  if (inclusive_ && !is_daily()) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("bounds '[]' are for dates only"),
            errhint("A timestamp has no last instant before the next version; use '[)'."));
  }
  if (zone_ == nullptr || !pg_tz_acceptable(zone_)) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("time zone \"%s\" is not recognized", time_zone));
  }
  if (!is_daily()) {
    step_ = 1;
    for (int32 digits = modifier; digits >= 0 && digits < MAX_TIMESTAMP_PRECISION; ++digits) step_ *= 10;
  }
  open_end_ = parse(open_is_null_ ? "infinity" : open_end);
}

// An open end without an offset is in the table's time zone.
Time Calendar::parse(const char* value) const {
  pg_tz* const session = session_timezone;
  MemoryContext context = CurrentMemoryContext;
  volatile Datum parsed = 0;
  session_timezone = zone_;
  PG_TRY();
  { parsed = parse_value(type_, value, modifier_); }
  PG_CATCH();
  {
    session_timezone = session;
    if (ERRCODE_TO_CATEGORY(geterrcode()) != ERRCODE_DATA_EXCEPTION) PG_RE_THROW();
    MemoryContextSwitchTo(context);
    FlushErrorState();
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("open_end '%s' is not a %s", value, format_type_be(type_)),
            errhint("Give a far value such as '9999-12-31', or 'infinity' or 'null'."));
  }
  PG_END_TRY();
  session_timezone = session;
  return from_datum(parsed);
}

const char* Calendar::spell_open_end() const {
  if (open_is_null_) return "null";
  const int level = use_portable_output();
  const char* spelled = text(open_end_);
  restore_settings(level);
  if (open_end_ <= latest_writable()) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("open_end %s is not in the far future", spelled));
  }
  return spelled;
}

Time Calendar::from_argument(TimestampTz time) const {
  Datum value = TimestampTzGetDatum(time);
  if (is_daily()) return from_datum(DirectFunctionCall1(timestamptz_date, value));
  if (type_ == TIMESTAMPOID) value = DirectFunctionCall1(timestamptz_timestamp, value);
  return from_datum(DirectFunctionCall2(timestamp_scale, value, Int32GetDatum(modifier_)));
}

TimestampTz Calendar::to_result(Time time) const {
  if (type_ == TIMESTAMPTZOID) return ticks(time);
  return DatumGetTimestampTz(
      DirectFunctionCall1(is_daily() ? date_timestamptz : timestamp_timestamptz, to_datum(time)));
}

Timestamp Calendar::local_time(TimestampTz time) const {
  pg_tm fields{};
  fsec_t fraction = 0;
  int offset = 0;
  if (TIMESTAMP_NOT_FINITE(time) || timestamp2tm(time, &offset, &fields, &fraction, nullptr, zone_) != 0) return time;
  return time - offset * USECS_PER_SEC;
}

DateADT Calendar::day(Time time) const {
  if (is_daily()) return static_cast<DateADT>(ticks(time));
  const Timestamp local = type_ == TIMESTAMPOID ? ticks(time) : local_time(ticks(time));
  return DatumGetDateADT(DirectFunctionCall1(timestamp_date, TimestampGetDatum(local)));
}

const char* Calendar::text(Time time) const { return print_value(type_, to_datum(time)); }

Time Calendar::time_of(TimestampTz time) const {
  const Timestamp local = type_ == TIMESTAMPTZOID ? time : local_time(time);
  return Time{is_daily() ? local / USECS_PER_DAY : local - local % step_};
}

Time Calendar::wall_clock() const { return std::max(clock(), time_of(GetCurrentTimestamp())); }

void Calendar::set_horizon(const char* horizon) {
  horizon_ = DatumGetIntervalP(DirectFunctionCall3(interval_in, CStringGetDatum(horizon), 0, Int32GetDatum(-1)));
}

// Days and months are those of the table's time zone, whatever the connection's.
Time Calendar::end_of_horizon() const {
  const Time now = clock();
  if (now == horizon_from_) return horizon_end_;
  const Timestamp local = local_time(clock_read_at_);
  const Timestamp ahead = DatumGetTimestamp(
      DirectFunctionCall2(timestamp_pl_interval, TimestampGetDatum(local), PointerGetDatum(horizon_)));
  Time end = is_daily() ? Time{ahead / USECS_PER_DAY} : now + (ahead - local);
  if (type_ == TIMESTAMPTZOID) {
    // The offset may be another by then.
    const Datum zone = CStringGetTextDatum(pg_get_timezone_name(zone_));
    end = std::max(end, from_datum(DirectFunctionCall2(timestamp_zone, zone, TimestampGetDatum(ahead))));
  }
  horizon_end_ = std::max(now, std::min(end, open_end_ + -1));
  horizon_from_ = now;
  return horizon_end_;
}

Time Calendar::clock() const {
  const TimestampTz given = follows_origin_ ? origin_clock() : pinned_;
  const TimestampTz now = given != 0 ? given : GetCurrentTransactionStartTimestamp();
  if (now != clock_read_at_) {
    clock_ = time_of(now);
    clock_read_at_ = now;
  }
  return clock_;
}

void Calendar::require_writable(Time time) const {
  if (time <= latest_writable()) return;
  if (horizon_ != nullptr) {
    ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
            errmsg("cannot write at %s, which is beyond the table's horizon", text(time)),
            errhint("Check the date, or give zipper_track a longer horizon."));
  }
  ereport(ERROR, errcode(ERRCODE_DATETIME_VALUE_OUT_OF_RANGE),
          errmsg("cannot write at %s, more than a day after the clock", text(time)),
          errhint("Later undated writes would all be stamped with that time. Check the date."));
}

}  // namespace zipper
