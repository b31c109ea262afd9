#include "cli/formats/time_units.h"

#include <algorithm>

#include "cli/errors.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

using enum TimeUnit;

constexpr std::int64_t kMillisInDay = 86'400'000;
// From 1970 to about 2200, to the year 10000, and back to the year 1.
constexpr std::int64_t kUsualMillis = 7'300'000'000'000;
constexpr std::int64_t kLastMillis = 253'402'300'800'000;
constexpr std::int64_t kFirstMillis = -62'135'596'800'000;

const char* name_of(TimeUnit unit) {
  return unit == kMilli ? "milliseconds" : unit == kMicro ? "microseconds" : "nanoseconds";
}

// Sources mark "always" and "never" by their first and last day.
bool is_on_edge(std::int64_t millis) {
  return (millis >= kLastMillis - kMillisInDay && millis < kLastMillis) ||
         (millis >= kFirstMillis && millis < kFirstMillis + kMillisInDay);
}

bool has_nanoseconds(Connector connector) {
  return connector != Connector::kPostgres && connector != Connector::kMysql;
}

}  // namespace

std::string choice_for(const Names& given, const std::string& column, bool by_name_only) {
  std::string choice;
  for (const std::string& each : given) {
    const std::size_t sign = each.rfind('=');
    if (sign == std::string::npos && !by_name_only) choice = each;
    if (sign != std::string::npos && folded_name(each.substr(0, sign)) == folded_name(column))
      return each.substr(sign + 1);
  }
  return choice;
}

std::optional<TimeUnit> unit_named(const std::string& name) {
  if (name.empty()) return std::nullopt;
  return name == "s" ? kSecond : name == "ms" ? kMilli : name == "us" ? kMicro : kNano;
}

TimeUnits::TimeUnits(std::string name, const Column& column, const Options& options)
    : name_(std::move(name)),
      column_(&column),
      given_(unit_named(choice_for(options.input.time_units, name_))),
      is_named_(!choice_for(options.input.time_units, name_, true).empty()) {}

void TimeUnits::refuse(const std::string& problem) const {
  throw Refusal("column " + shown(name_) + " " + problem +
                "\nHINT:  Say which with --time-unit ms, us or ns, or for this " + "column alone with --time-unit " +
                printable(name_) + "=us.");
}

TimeUnit TimeUnits::settle(std::int64_t count, TimeUnit unit) {
  if (seen_.value_or(unit) != unit) {
    refuse("has times that look like " + std::string(name_of(*seen_)) + ", and " + std::to_string(count) +
           ", which looks like " + name_of(unit));
  }
  seen_ = unit;
  return unit;
}

TimeUnit TimeUnits::choose(std::int64_t count, TimeUnit coarser, TimeUnit finer, std::optional<TimeUnit> known) {
  if (seen_ == coarser || seen_ == finer) return *seen_;
  if (!known) refuse("holds " + std::to_string(count) + ", which may be " + name_of(coarser) + " or " + name_of(finer));
  return *known;
}

// A time in one unit is, in the next finer one, a time of the 1970s. Debezium counts milliseconds for a source's column
// of up to 3 digits, microseconds for one of up to 6, and nanoseconds beyond that.
TimeUnit TimeUnits::of_timestamp(std::int64_t count, Connector connector) {
  const std::uint64_t size = count < 0 ? 0 - static_cast<std::uint64_t>(count) : count;
  const bool is_usual_in_millis = size < kUsualMillis;
  if (given_ && (is_named_ || !is_coarse() || !is_usual_in_millis || given_ == kSecond)) return *given_;
  if (count == 0) return kMicro;
  if (is_on_edge(count)) return settle(count, kMilli);
  if (is_on_edge(count / 1000)) return settle(count, kMicro);
  const auto by_column = [&](bool is_known) -> std::optional<TimeUnit> {
    if (is_coarse()) return kMilli;
    return is_known || column_->digits ? std::optional(kMicro) : std::nullopt;
  };
  // Microseconds of a midnight early in 1970 are as likely a date of birth.
  if (is_usual_in_millis && count % (kMillisInDay * 1000) == 0) return choose(count, kMilli, kMicro, by_column(false));
  if (is_usual_in_millis) return settle(count, kMilli);
  if (count > kFirstMillis && count < kLastMillis)
    return choose(count, kMilli, kMicro, by_column(connector == Connector::kPostgres));
  if (size < kUsualMillis * 1000 || !has_nanoseconds(connector))
    return settle(count, size < kLastMillis * 1000 ? kMicro : kNano);
  if (count > kFirstMillis * 1000 && count < kLastMillis * 1000) return choose(count, kMicro, kNano, std::nullopt);
  return settle(count, kNano);
}

TimeUnit TimeUnits::of_time(std::int64_t count, Connector connector) {
  if (given_) return *given_;
  if (connector == Connector::kMysql || count == 0) return kMicro;
  if (count > kMillisInDay * 1000) return settle(count, kNano);
  const bool is_declared = column_->digits || !has_nanoseconds(connector);
  if (count > kMillisInDay)
    return settle(count,
                  choose(count, kMicro, kNano,
                         is_declared || connector == Connector::kUnknown ? std::optional(kMicro) : std::nullopt));
  return choose(count, kMilli, kMicro,
                is_coarse()   ? std::optional(kMilli)
                : is_declared ? std::optional(kMicro)
                              : std::nullopt);
}

}  // namespace zipper::cli
