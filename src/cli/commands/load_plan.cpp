#include "cli/commands/load_plan.h"

#include <algorithm>
#include <filesystem>
#include <functional>

#include "cli/errors.h"
#include "cli/input/data_file.h"
#include "cli/input/file_dates.h"
#include "cli/names.h"

namespace zipper::cli {
namespace {

// The second would close every key that only the first has.
std::string twin_snapshots(const std::string& subject) {
  return subject + "\nHINT:  Join the parts of one snapshot into one file, or load one file at a time.";
}

// Files such as 2020-06-20/users.csv and 2020-06-21/users.csv must not both become yesterday's.
void refuse_dated_folders(const std::vector<std::string>& undated) {
  const auto day = [](const std::string& path) {
    return stamp_in(std::filesystem::path(path).parent_path()).substr(0, std::string_view("YYYY-MM-DD").size());
  };
  const auto first = std::ranges::adjacent_find(undated, std::not_equal_to{}, day);
  if (first == undated.end()) return;
  throw Refusal(file_label(*first) + " and " + file_label(*std::next(first)) +
                " have no date in their names, but their folders are of different days" +
                "\nHINT:  Load each with --date, or name the folders as partitions: dt=2020-06-21.");
}

}  // namespace

std::vector<Load> plan_loads(const Session& session, const Table& table) {
  const Options& options = session.options;
  if (std::ranges::count(options.files, "-") > 1) throw UsageError("standard input can be read only once");
  const std::string given = options.date.empty() ? "" : read_date(session.database, options.date, options.date_order);
  const std::string yesterday = session.database.value("SELECT (now() AT TIME ZONE $1)::date - 1", {table.time_zone});

  // Of two files that speak of one key and date, the later wins.
  std::vector<std::pair<std::string, std::string>> stamped;
  for (const std::string& path : expand_folders(options.files)) stamped.emplace_back(stamp_of_file(path), path);
  const auto stamp = [](const auto& file) -> const std::string& { return file.first; };
  if (std::ranges::count(stamped, "", stamp) == 0) std::ranges::stable_sort(stamped, {}, stamp);

  std::vector<Load> loads;
  std::vector<std::string> undated;
  for (const auto& file : stamped) {
    Load load{file.second, given};
    if (load.date.empty() && options.merge.date_column.empty()) {
      load.date = date_in_name(load.path);
      if (load.date.empty()) {
        undated.push_back(load.path);
        load.date = yesterday;
      }
    }
    loads.push_back(load);
  }
  refuse_dated_folders(undated);
  std::ranges::stable_sort(loads, {}, &Load::date);

  const auto twin = std::ranges::adjacent_find(loads, {}, &Load::date);
  if (twin != loads.end() && !twin->date.empty() && options.merge.snapshot && options.merge.scope.empty()) {
    throw Refusal(twin_snapshots(file_label(twin->path) + " and " + file_label(std::next(twin)->path) +
                                 " are both the snapshot of " + twin->date));
  }
  return loads;
}

// The server keeps the claims, since a scope can have as many values as a file has rows.
void claim_snapshots(const Session& session, const Table& table, const std::vector<Load>& loads, std::size_t index,
                     const NamedArguments& source) {
  const std::string& date_column = source.at("date_column");
  if (loads.size() == 1 || !session.options.merge.snapshot || (date_column.empty() && source.at("scope").empty()))
    return;
  Database& database = session.database;
  const std::string claims = R"(pg_temp."zipper claims")";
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
                     {loads[index].date, std::to_string(index)});
  if (twins.empty()) return;
  throw Refusal(twin_snapshots("the snapshot of " + printable(twins.front()[1].value_or("")) + " is also in " +
                               file_label(loads.at(std::stoul(twins.front()[0].value_or(""))).path)));
}

}  // namespace zipper::cli
