#include "cli/commands/load_plan.h"

#include <algorithm>
#include <iterator>
#include <map>

#include "cli/commands/init.h"
#include "cli/commands/steering.h"
#include "cli/errors.h"
#include "cli/formats/formats.h"
#include "cli/input/file_dates.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

constexpr const char* kClaims = R"(pg_temp."zipper claims")";
// As --extracted-at or --missing-at.
constexpr const char* kDateOfFile = "file";

// The second would close every key that only the first has.
Refusal twin_snapshots(const std::string& subject) {
  return Refusal(subject + "\nHINT:  Put the parts of one snapshot in a folder such as dt=2020-06-21, and load that.",
                 sqlstate::kGuard);
}

// Of two files that speak of one key and date, the later wins.
std::vector<Dataset> in_order_of_names(std::vector<Dataset> datasets) {
  std::multimap<std::string, Dataset> stamped;
  for (const Dataset& dataset : datasets) stamped.emplace(stamp_of_file(dataset.path), dataset);
  if (stamped.contains("")) return datasets;
  std::ranges::transform(stamped, datasets.begin(), [](auto& entry) { return std::move(entry.second); });
  return datasets;
}

bool has_events(const Dataset& dataset, const Options& options) {
  const auto events =
      std::ranges::count_if(dataset.parts, [&](const Part& part) { return holds_events(part.path, options.input); });
  if (events == 0) return false;
  if (events != std::ssize(dataset.parts))
    throw Refusal(file_label(dataset.path) + ": only some of its parts hold events");
  const MergeOptions& merge = options.merge;
  if (merge.snapshot || !steering_columns(merge, {}).empty()) {
    throw UsageError("change events take no --snapshot, --date-column, --deleted-column or --sequence-column");
  }
  return true;
}

// Without --keep-going, no file loads if one is refused at this stage.
void refuse(Load& load, const Refusal& refusal, const Options& options) {
  if (!options.keep_going) throw Refusal(refusal);
  load.refusal = refusal;
}

std::vector<Dataset> find_each(const Options& options, std::vector<Load>& refused) {
  if (!options.keep_going || options.files.size() < 2 || contains(options.files, "-")) return given_datasets(options);
  std::vector<Dataset> datasets;
  Options one = options;
  for (const std::string& file : options.files) {
    one.files = {file};
    try {
      std::ranges::move(given_datasets(one), std::back_inserter(datasets));
    } catch (const Refusal& refusal) {
      refuse(refused.emplace_back(Load{{file, {}}}), refusal, options);
    }
  }
  return datasets;
}

// A day's partitions are one load, which would give the rows of all its hours one time.
void require_one_time(const Dataset& dataset, const NamedTime& time) {
  for (const Part& part : dataset.parts) {
    const std::string own = stamp_of_partitions(part.path);
    if (own == day_of_stamp(own) || own == time.stamp() || own == stamp_of_partitions(dataset.path)) continue;
    throw Refusal(file_label(dataset.path) + ": " + file_label(part.path) + " has a time of its own, " + own +
                  "\nHINT:  Name the folder of each time, as in lake/*/hr=*. If they are the parts of one load, pass "
                  "--date.");
  }
}

void date_by_name(Load& load, const Table& table, const Options& options, const std::string& otherwise) {
  if (!options.source.conninfo.empty()) {
    load.at = load.date = otherwise;
    return;
  }
  const bool is_daily = table.grain == "date";
  const NamedTime time = time_of_file(load.dataset.path, options.date_format, !is_daily);
  // Files such as users_210620.csv and users_220620.csv must not pass for the parts of yesterday's.
  const auto is_like_date = [](const Part& part) {
    return likeness_to_date(part.path.substr(part.path.rfind('/') + 1)) != Likeness::kNone;
  };
  if (time.day.empty() && std::ranges::all_of(load.dataset.parts, is_like_date)) {
    static_cast<void>(time_of_file(load.dataset.parts.front().path, "", false));
  }
  if (!is_daily && options.date_format.empty()) require_one_time(load.dataset, time);
  // In a table of dates the file is of the day that it names, whatever the time zone.
  load.at = time.day.empty() ? otherwise : time.stamp() + (is_daily ? "" : time.offset);
  load.date = is_daily && !time.day.empty() ? time.day : load.at;
  load.may_be_numbered = time.may_be_numbered;
}

// Puts the date that the file would have if its rows had none in the place of the word "file".
void date_extract(Load& load, const Table& table, const Options& options, const std::string& otherwise) {
  if (load.missing_at != kDateOfFile && load.extracted_at != kDateOfFile) return;
  Load undated{load.dataset};
  date_by_name(undated, table, options, otherwise);
  load.named_at = undated.at;
  if (load.extracted_at == kDateOfFile) load.extracted_at = undated.at;
  if (load.missing_at != kDateOfFile) return;
  load.missing_at = undated.at;
  load.may_be_numbered = undated.may_be_numbered;
}

void refuse_twin_extracts(const std::vector<Load>& loads) {
  std::map<std::string, const Load*> by_time;
  for (const Load& load : loads) {
    if (load.missing_at.empty() || load.refusal) continue;
    const auto [first, is_new] =
        by_time.emplace(load.may_be_numbered ? day_of_stamp(load.missing_at) : load.missing_at, &load);
    if (is_new) continue;
    throw UsageError(file_label(first->second->dataset.path) + " and " + file_label(load.dataset.path) +
                     " both have --missing-at " + first->first + ", so each would close the keys of the other" +
                     "\nHINT:  Have one file or folder for each date. --missing-at file takes that from its name.");
  }
}

// For rows that have no date. A file is of yesterday, but another database is read as it is now.
std::string usual_date(const Session& session, const Table& table) {
  if (session.options.source.conninfo.empty()) {
    return session.database.value("SELECT (now() AT TIME ZONE $1)::date - 1", {table.time_zone});
  }
  if (table.grain == "timestamp with time zone") return session.database.value("SELECT clock_timestamp()");
  return session.database.value("SELECT (clock_timestamp() AT TIME ZONE $1)::" + table.grain, {table.time_zone});
}

// Of one time, or of one day where nothing tells which is the later.
bool are_twins(const Load& left, const Load& right, const Table& table) {
  if (left.at.empty() || day_of_stamp(left.at) != day_of_stamp(right.at)) return false;
  return left.at == right.at || (left.may_be_numbered && right.may_be_numbered) ||
         (table.grain == "date" && !left.has_time());
}

void refuse_twins(std::vector<Load>& loads, const Table& table, const Options& options) {
  for (std::size_t index = 1; index < loads.size(); ++index) {
    Load& left = loads[index - 1];
    Load& right = loads[index];
    if (!are_twins(left, right, table)) continue;
    for (const auto& [one, other] : {std::pair{&left, &right}, std::pair{&right, &left}}) {
      refuse(*one,
             twin_snapshots(file_label(one->dataset.path) + " and " + file_label(other->dataset.path) +
                            " are both the snapshot of " + one->date),
             options);
    }
  }
}

}  // namespace

std::vector<Load> plan_loads(const Session& session, const Table& table) {
  const Options& options = session.options;
  const auto read = [&](const std::string& date) {
    return date.empty() ? "" : read_date(session.database, date, options.date_order);
  };
  const std::string given = read(options.date);
  const auto read_or_file = [&](const std::string& date) { return date == kDateOfFile ? date : read(date); };
  const std::string missing_at = read_or_file(options.merge.missing_at);
  const std::string extracted_at = read_or_file(options.merge.extracted_at);
  const std::string otherwise = options.default_date.empty() ? usual_date(session, table) : read(options.default_date);

  std::vector<Load> loads;
  for (Dataset& dataset : in_order_of_names(find_each(options, loads))) {
    Load& load = loads.emplace_back(Load{std::move(dataset), given, given, missing_at, extracted_at});
    try {
      load.has_events = has_events(load.dataset, options);
      date_extract(load, table, options, otherwise);
      if (given.empty() && options.merge.date_column.empty() && !load.has_events) {
        date_by_name(load, table, options, otherwise);
      }
    } catch (const Refusal& refusal) {
      refuse(load, refusal, options);
    }
  }
  std::ranges::stable_sort(loads, {}, &Load::at);

  refuse_twin_extracts(loads);
  if (options.merge.snapshot && options.merge.scope.empty()) refuse_twins(loads, table, options);
  return loads;
}

// The server keeps the claims, since a scope can have as many values as a file has rows.
void claim_snapshots(const Session& session, const Table& table, const std::vector<Load>& loads, const Load& load,
                     const NamedArguments& source) {
  const std::string& date_column = source.at("date_column");
  if (loads.size() == 1 || !session.options.merge.snapshot || (date_column.empty() && source.at("scope").empty()))
    return;
  Database& database = session.database;
  const std::string claims = kClaims;
  if (database.value("SELECT to_regclass($1)", {claims}).empty()) {
    database.query("CREATE TABLE " + claims + " (at " + table.grain + ", scope text[], file integer, time text)");
    database.query("CREATE INDEX ON " + claims + " (at)");
  }

  const std::string given = "nullif($1, '')::" + table.grain;
  const std::string at = date_column.empty() ? given : quote_name(date_column) + "::" + table.grain;
  const std::string claim = "INSERT INTO " + claims + " SELECT DISTINCT " + at + ", ARRAY[" + source.at("scope") +
                            "]::text[], $2::integer, $3::text FROM " + source.at("source") + " WHERE $1 = '' OR (" +
                            at + ")::date = (" + given + ")::date RETURNING at, scope, time";
  // The range spares reading the claims of all days. Kept apart from the join, it leaves that to compare scopes too.
  const std::string earlier =
      "SELECT * FROM " + claims + " WHERE at BETWEEN (SELECT min(at) FROM claim) AND (SELECT max(at) FROM claim)";
  const std::vector<Row> twins = database.query(
      "WITH claim AS (" + claim + "), earlier AS MATERIALIZED (" + earlier + ")" +
          " SELECT file, concat_ws(' for ', at, nullif(array_to_string(scope, ', '), ''))"
          " FROM earlier JOIN claim USING (at, scope)"
          " WHERE earlier.time IN ('', claim.time) ORDER BY at, scope LIMIT 1",
      {load.at, std::to_string(&load - loads.data()), load.has_time() && !load.may_be_numbered ? load.at : ""});
  if (twins.empty()) return;
  throw twin_snapshots("the snapshot of " + printable(twins.front()[1].value_or("")) + " is also in " +
                       file_label(loads.at(std::stoul(twins.front()[0].value_or(""))).dataset.path));
}

void drop_claims(Database& database) {
  if (!database.value("SELECT to_regclass($1)", {kClaims}).empty())
    database.query(std::string("DROP TABLE ") + kClaims);
}

}  // namespace zipper::cli
