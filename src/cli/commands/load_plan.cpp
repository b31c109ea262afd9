#include "cli/commands/load_plan.h"

#include <algorithm>
#include <filesystem>
#include <functional>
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

// The second would close every key that only the first has.
Refusal twin_snapshots(const std::string& subject) {
  return Refusal(subject + "\nHINT:  Put the parts of one snapshot in a folder such as dt=2020-06-21, and load that.",
                 sqlstate::kGuard);
}

// Files such as 2020-06-20/users.csv and 2020-06-21/users.csv must not both become yesterday's.
void refuse_dated_folders(const std::vector<std::string>& undated) {
  const auto day = [](const std::string& path) {
    return day_of_stamp(stamp_in(std::filesystem::path(path).parent_path()));
  };
  const auto first = std::ranges::adjacent_find(undated, std::not_equal_to{}, day);
  if (first == undated.end()) return;
  throw Refusal(file_label(*first) + " and " + file_label(*std::next(first)) +
                " have no date in their names, but their folders are of different days" +
                "\nHINT:  Load each with --date, or name the folders as partitions: dt=2020-06-21.");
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

}  // namespace

std::vector<Load> plan_loads(const Session& session, const Table& table) {
  const Options& options = session.options;
  const auto read = [&](const std::string& date) {
    return date.empty() ? "" : read_date(session.database, date, options.date_order);
  };
  const std::string given = read(options.date);
  const std::string missing_at = read(options.merge.missing_at);
  const std::string extracted_at = read(options.merge.extracted_at);
  const std::string yesterday = session.database.value("SELECT (now() AT TIME ZONE $1)::date - 1", {table.time_zone});

  std::vector<Load> loads;
  std::vector<std::string> undated;
  for (const Dataset& dataset : in_order_of_names(given_datasets(options))) {
    Load& load = loads.emplace_back(Load{dataset, given, missing_at, extracted_at, has_events(dataset, options)});
    if (!given.empty() || !options.merge.date_column.empty() || load.has_events) continue;
    load.date = date_in_name(dataset.path);
    if (!load.date.empty()) continue;
    undated.push_back(dataset.path);
    load.date = yesterday;
  }
  refuse_dated_folders(undated);
  std::ranges::stable_sort(loads, {}, &Load::date);

  if (!missing_at.empty() && loads.size() > 1) {
    throw UsageError("--missing-at is for one file or folder, as each would close the keys of the others");
  }
  const auto twin = std::ranges::adjacent_find(loads, {}, &Load::date);
  if (twin != loads.end() && !twin->date.empty() && options.merge.snapshot && options.merge.scope.empty()) {
    throw twin_snapshots(file_label(twin->dataset.path) + " and " + file_label(std::next(twin)->dataset.path) +
                         " are both the snapshot of " + twin->date);
  }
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
    database.query("CREATE TABLE " + claims + " (at " + table.grain + ", scope text[], file integer)");
    database.query("CREATE INDEX ON " + claims + " (at)");
  }

  const std::string given = "nullif($1, '')::" + table.grain;
  const std::string at = date_column.empty() ? given : quote_name(date_column) + "::" + table.grain;
  const std::string claim = "INSERT INTO " + claims + " SELECT DISTINCT " + at + ", ARRAY[" + source.at("scope") +
                            "]::text[], $2::integer FROM " + source.at("source") + " WHERE $1 = '' OR (" + at +
                            ")::date = (" + given + ")::date RETURNING at, scope";
  // The range spares reading the claims of all days. Kept apart from the join, it leaves that to compare scopes too.
  const std::string earlier =
      "SELECT * FROM " + claims + " WHERE at BETWEEN (SELECT min(at) FROM claim) AND (SELECT max(at) FROM claim)";
  const std::vector<Row> twins =
      database.query("WITH claim AS (" + claim + "), earlier AS MATERIALIZED (" + earlier + ")" +
                         " SELECT file, concat_ws(' for ', at, nullif(array_to_string(scope, ', '), ''))"
                         " FROM earlier JOIN claim USING (at, scope) ORDER BY at, scope LIMIT 1",
                     {load.date, std::to_string(&load - loads.data())});
  if (twins.empty()) return;
  throw twin_snapshots("the snapshot of " + printable(twins.front()[1].value_or("")) + " is also in " +
                       file_label(loads.at(std::stoul(twins.front()[0].value_or(""))).dataset.path));
}

void drop_claims(Database& database) {
  if (!database.value("SELECT to_regclass($1)", {kClaims}).empty())
    database.query(std::string("DROP TABLE ") + kClaims);
}

}  // namespace zipper::cli
