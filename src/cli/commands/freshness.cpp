#include "cli/commands/freshness.h"

#include "cli/errors.h"
#include "cli/server/table.h"

namespace zipper::cli {
namespace {

// A load that changed nothing is news too. One that schedules changes is no newer than the time at which it ran,
// and one of several dates may have lost its last ones to a rollback. zipper_loads does not say which rollback an undo
// took back, so only those since the last undo count.
constexpr const char* kNewest = R"(
    SELECT max(at) FROM (
      SELECT least(at, started_at, kept_until)
      FROM (SELECT *, min(at) FILTER (WHERE action = 'rollback' AND load_id > last_undo)
                          OVER (ORDER BY load_id DESC) AS kept_until
            FROM loads, (SELECT coalesce(max(load_id), 0) FROM loads WHERE action = 'undo') undos (last_undo)
            WHERE undone IS NOT TRUE) standing
      WHERE action = 'merge' AND at IS NOT NULL
      UNION ALL
      SELECT at FROM CAST($2::json ->> 'last_date' AS timestamptz) at WHERE at <= now() + interval '1 day') times (at))";

// A period is missing if all its days are. $2 is its unit, and $3 leaves out Saturdays and Sundays.
constexpr const char* kMissingPeriods = R"(
    SELECT period::date, count(*) OVER ()
    FROM (SELECT date_trunc($2, day::timestamp) AS period, count(*) AS days
          FROM json_array_elements_text(nullif($1::jsonb -> 'missing_days', 'null')::json) missing (day)
          WHERE NOT $3 OR extract(isodow FROM day::date) < 6 GROUP BY 1) periods
    WHERE days = (period + ('1 ' || $2)::interval)::date - period::date ORDER BY 1 DESC LIMIT 5)";

}  // namespace

Freshness::Freshness(const Session& session) : session_(session), every_(session.options.status.every) {
  const std::string& given = session.options.status.max_age;
  if (given.empty()) return;
  max_age_ = read_interval(session.database, given);
  // The server would read a bare number as seconds.
  if (is_plain_number(trimmed(given)) || session.database.value("SELECT $1::interval < '0'", {max_age_}) == "t") {
    throw UsageError("--max-age takes an interval such as '2 days', not " + shown(given));
  }
}

Names Freshness::alerts(const std::string& table, const std::string& status) const {
  Names alerts;
  if (!max_age_.empty()) alerts.push_back(too_old(table, status));
  if (!every_.empty()) alerts.push_back(missing(status));
  std::erase(alerts, "");
  return alerts;
}

// In a table of dates, yesterday is one day old until midnight.
std::string Freshness::too_old(const std::string& table, const std::string& status) const {
  const Table opened = open_table(session_.database, session_.extension, table);
  const std::string oldest =
      opened.grain == "timestamp with time zone" ? "now() - $3::interval" : "(now() - $3::interval) AT TIME ZONE zone";
  const Row found =
      session_.database
          .query("WITH loads AS (SELECT * FROM " + session_.extension.qualified("zipper_loads") +
                     "($1::regclass)) SELECT newest::" + opened.grain + ", newest::" + opened.grain + " < (" + oldest +
                     ")::" + opened.grain + " FROM (" + kNewest + ") n (newest), CAST($4 AS text) zone",
                 {opened.name, status, max_age_, opened.time_zone})
          .front();
  if (!found[0]) return "it has no data";
  return found[1] == "t" ? "its data is of " + *found[0] + ", and so older than " + max_age_ : "";
}

std::string Freshness::missing(const std::string& status) const {
  Database& database = session_.database;
  if (database.value("SELECT $1::json ->> 'last_load'", {status}).empty()) return "it has had no load";
  const bool of_weekdays = every_ == "weekday";
  const std::string unit = of_weekdays ? "day" : every_;
  const std::vector<Row> latest = database.query(kMissingPeriods, {status, unit, of_weekdays ? "true" : "false"});
  if (latest.empty()) return "";
  Names periods;
  for (const Row& row : latest) periods.insert(periods.begin(), row[0].value_or(""));
  const auto count = static_cast<std::size_t>(to_integer(latest.front()[1].value_or("")).value_or(0));
  return counted(count, every_) + " without a load" + (count > periods.size() ? ", the latest" : "") +
         (unit == "day" ? ": " : ", from ") + join(periods);
}

}  // namespace zipper::cli
