// The keys in force are a running sum of starts less ends. Where an end meets a start of its key, the two are one
// update, or no change at all if the values are equal. The other starts are inserts, and the other ends deletes.
#include "read/counts.h"

#include "catalog/query.h"
#include "evidence/gaps.h"
#include "read/adjacent_versions.h"
#include "read/in_force.h"
#include "read/key_sql.h"

namespace zipper {
namespace {

constexpr std::size_t kMaxSteps = 1'000'000;

void require_rising(TimestampTz earlier, TimestampTz later) {
  if (earlier < later && !TIMESTAMP_NOT_FINITE(earlier) && !TIMESTAMP_NOT_FINITE(later)) return;
  ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("step must be a positive, finite interval"));
}

// Those of generate_series, after one step before the first.
Vector<TimestampTz> times_of(const Steps& steps) {
  if (TIMESTAMP_NOT_FINITE(steps.from) || TIMESTAMP_NOT_FINITE(steps.to)) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("to_date must be finite, and from_date finite or -infinity"));
  }
  if (steps.from > steps.to) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("from_date must not be later than to_date"));
  }
  const auto move = [&](PGFunction direction, TimestampTz time) {
    return DatumGetTimestampTz(DirectFunctionCall2(direction, TimestampTzGetDatum(time), steps.interval));
  };
  Vector<TimestampTz> times;
  times.push_back(move(timestamptz_mi_interval, steps.from));
  for (TimestampTz time = steps.from;; time = move(timestamptz_pl_interval, time)) {
    CHECK_FOR_INTERRUPTS();
    require_rising(times.back(), time);
    if (time > steps.to) return times;
    if (times.size() > kMaxSteps) {
      ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("the range has more than %zu steps", kMaxSteps),
              errhint("Take a longer step, or a shorter range."));
    }
    times.push_back(time);
  }
}

struct Tally {
  Time until;
  int64 starts;
  int64 ends;
  int64 pairs;
  int64 updates;
};

// One for each time, in the table's grain. There, steps may coincide, or go back when the clocks do.
class Tallies {
 public:
  Tallies(const Calendar& calendar, std::span<const TimestampTz> times) {
    for (const TimestampTz time : times) tallies_.push_back({calendar.from_argument(time), 0, 0, 0, 0});
    std::ranges::sort(tallies_, {}, &Tally::until);
    const auto same_time = [](const Tally& a, const Tally& b) { return a.until == b.until; };
    tallies_.truncate(std::unique(tallies_.begin(), tallies_.end(), same_time) - tallies_.begin());
    density_ = static_cast<double>(tallies_.size() - 1) / std::max(1.0, distance(last()));
  }

  Time first() const { return tallies_.front().until; }
  Time last() const { return tallies_.back().until; }

  // The first that is not before the time, which must not be after the last. Steps are nearly even, so a guess is
  // close.
  Tally& at(Time time) const {
    if (time <= first()) return tallies_.front();
    constexpr double kRoundsUp = 0.999;
    int64 index = std::min<int64>(static_cast<int64>(distance(time) * density_ + kRoundsUp), std::ssize(tallies_) - 1);
    while (tallies_[index].until < time) ++index;
    while (tallies_[index - 1].until >= time) --index;
    return tallies_[index];
  }

  void forget_pairs() const {
    for (Tally& tally : tallies_) tally.pairs = tally.updates = 0;
  }

  // Makes each include those before it.
  void accumulate() const {
    for (Tally* tally = tallies_.begin() + 1; tally != tallies_.end(); ++tally) {
      tally->starts += tally[-1].starts;
      tally->ends += tally[-1].ends;
      tally->pairs += tally[-1].pairs;
      tally->updates += tally[-1].updates;
    }
  }

 private:
  double distance(Time time) const { return static_cast<double>(ticks(time)) - static_cast<double>(ticks(first())); }

  Vector<Tally> tallies_;
  double density_;
};

// Whole rows in the table's own layout, which a scan hands over without copying.
const char* versions_sql(const Table& table) {
  return psprintf("SELECT %s FROM %s t WHERE %s", whole_row_sql(table, "t"), qualified_name(table.oid),
                  in_force_sql("t", "$1", "$2"));
}

void count_versions(const Table& table, const Tallies& tallies) {
  const Calendar& calendar = table.calendar;
  AdjacentVersions adjacent(table, tallies.first(), tallies.last());
  read_rows(
      versions_sql(table),
      {{calendar.type(), calendar.to_datum(tallies.first())}, {calendar.type(), calendar.to_datum(tallies.last())}},
      [&](Row row) {
        const Period period = table.period(row);
        if (period.is_empty()) return;
        ++tallies.at(period.start).starts;
        if (period.end <= tallies.last()) ++tallies.at(period.end).ends;
        adjacent.add(row, period);
      });
  const auto count = [&](Time at, int64 met, int64 updates) {
    Tally& tally = tallies.at(at);
    tally.pairs += met;
    tally.updates += updates;
  };
  if (adjacent.report_updates([&](Time at) { count(at, 1, 1); })) return;
  tallies.forget_pairs();
  adjacent.report_by_join(count);
}

// What -infinity stands for. A table without versions has no such time.
std::optional<TimestampTz> earliest_time(const Table& table, Time pruned) {
  std::optional<Time> earliest;
  if (pruned != kDawn) return table.calendar.to_result(pruned);
  read_rows(psprintf("SELECT min(%1$s) FROM %2$s WHERE isfinite(%1$s)", quote_identifier(table.settings.start_column),
                     qualified_name(table.oid)),
            {}, [&](Row row) {
              if (!row.nulls[0]) earliest = table.calendar.from_datum(row.values[0]);
            });
  return earliest ? std::optional(table.calendar.to_result(*earliest)) : std::nullopt;
}

}  // namespace

void list_counts(const Table& table, const Steps& given, const ResultRows& result) {
  const Time pruned = pruned_before(table);
  Steps steps = given;
  if (TIMESTAMP_IS_NOBEGIN(steps.from) && !TIMESTAMP_NOT_FINITE(steps.to)) {
    const std::optional<TimestampTz> earliest = earliest_time(table, pruned);
    if (!earliest || *earliest > steps.to) return require_unpruned(table, table.calendar.from_argument(steps.to));
    steps.from = *earliest;
  }
  const Vector<TimestampTz> times = times_of(steps);
  require_unpruned(table, table.calendar.from_argument(steps.from));
  // What has changed since a pruned time is not known.
  const bool knows_first_changes = table.calendar.from_argument(times.front()) >= pruned;
  if (!knows_first_changes) times.front() = steps.from;
  const Tallies tallies(table.calendar, times);
  count_versions(table, tallies);
  tallies.accumulate();

  const auto tally_at = [&](TimestampTz time) { return &tallies.at(table.calendar.from_argument(time)); };
  MemoryContext scratch = make_context();
  const Tally* reported = tally_at(times.front());
  for (const TimestampTz time : std::span(times).subspan(1)) {
    const Tally* now = tally_at(time);
    const Tally* before = std::exchange(reported, std::max(reported, now));
    const int64 pairs = reported->pairs - before->pairs;
    const auto changes = [&](int64 count) {
      return knows_first_changes || time != steps.from ? bigint_value(count) : kNull;
    };
    in_scratch(scratch, [&] {
      result.add({not_null(TimestampTzGetDatum(time)), bigint_value(now->starts - now->ends),
                  changes(reported->starts - before->starts - pairs), changes(reported->updates - before->updates),
                  changes(reported->ends - before->ends - pairs)});
    });
  }
}

}  // namespace zipper
