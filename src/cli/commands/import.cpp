#include <algorithm>
#include <iostream>

#include "cli/commands/advice.h"
#include "cli/commands/file_ends.h"
#include "cli/commands/init.h"
#include "cli/commands/staging.h"
#include "cli/errors.h"
#include "cli/names.h"
#include "cli/output/json_line.h"
#include "cli/server/table.h"

namespace zipper::cli {
namespace {

constexpr const char* kVersions = R"(pg_temp."zipper versions")";
constexpr const char* kPlainVersions = R"(pg_temp."zipper plain versions")";
constexpr const char* kSnapshot = R"(pg_temp."zipper import")";

bool exists(const Session& session, const std::string& query, const std::string& parameter) {
  return session.database.value("SELECT EXISTS (" + query + ")", {parameter}) == "t";
}

bool is_tracked(const Session& session) {
  return exists(session,
                "SELECT FROM " + session.extension.qualified("zipper_tables") +
                    " WHERE relation = zipper_internal.history_or_self(to_regclass($1))",
                quote_table_name(session.database, session.options.table));
}

// The table, made or tracked first if need be.
Table prepare_table(const Session& session, const Dataset& dataset) {
  const Options& options = session.options;
  const std::string name = quote_table_name(session.database, options.table);
  if (!exists(session, "SELECT WHERE to_regclass($1) IS NOT NULL", name)) {
    if (options.key_columns.empty()) {
      throw Refusal("table " + shown(options.table) + " does not exist\nHINT:  Pass --key to make it.",
                    sqlstate::kNoTable);
    }
    if (contains(options.files, "-")) throw UsageError("to make the table, import reads twice, and so needs a file");
    create_table(session, {dataset}, true);
    return open_table(session.database, session.extension, name);
  }
  NamedArguments arguments = options.track;
  const bool tracked = is_tracked(session);
  // Those then name the file's columns.
  if (tracked) arguments["start_column"] = arguments["end_column"] = arguments["current_column"] = "";
  if (!tracked || std::ranges::any_of(arguments, [](const auto& argument) { return !argument.second.empty(); })) {
    track(session, find_history_or_table(session.database, name).name, {}, arguments);
  }
  return open_table(session.database, session.extension, name);
}

class Import {
 public:
  Import(const Session& session, Table table)
      : session_(session),
        database_(session.database),
        table_(std::move(table)),
        key_(quote_names(table_.key)),
        start_(quote_name(table_.start_column)),
        end_(quote_name(table_.end_column)) {}

  // With `is_new`, it is this command that has tracked the table.
  void run(const Dataset& dataset, bool is_new) {
    // Among other versions, a current one would be an observation, and not be stored as it is given.
    if (!database_.query("SELECT 1 FROM " + table_.name + " LIMIT 1").empty()) {
      // A followed or streamed history refuses even this, and says why. It would take no load either.
      database_.query("INSERT INTO " + table_.name + " (" + start_ + ") SELECT NULL WHERE false");
      throw Refusal("table " + printable(table_.label) +
                        " is not empty\nHINT:  Import all of a history's files in one " +
                        "call, and load later changes with zipper load.",
                    sqlstate::kWrongState);
    }
    const Expected expected = expected_columns();
    Staging staging(dataset, expected);
    Progress progress = progress_of(dataset, session_.options);
    staging.copy(database_, progress);
    progress.merging();
    check_last_rows(database_, table_, staging, "");
    notes_ = staging.reader().notes();
    check_columns(staging);
    try {
      choose_columns(staging);
      if (!store_if_plain(staging)) store_with_care(staging, is_new);
      if (!session_.options.dry_run) advance_sequences();
    } catch (const ServerError& error) {
      refuse_merge(error, table_, staging.reader().names(), session_.options.merge);
    }
  }

  void report(const std::string& label) const {
    const Options& options = session_.options;
    if (options.output.json) {
      JsonLine()
          .text("table", table_.label)
          .json("versions", std::to_string(versions_))
          .json("current", std::to_string(current_))
          .flag("dry_run", options.dry_run)
          .list("notes", notes_)
          .print();
      return;
    }
    print_notes(label, notes_);
    std::cout << "imported " << counted(versions_, "version") << " into " << printable(table_.label) << ", " << current_
              << " current" << (options.dry_run ? " (dry run)" : "") << '\n';
  }

 private:
  [[nodiscard]] std::string name_in_file(const std::string& column) const;
  [[nodiscard]] Expected expected_columns() const;
  [[nodiscard]] std::string staged(const std::string& column, const std::string& type) const;
  [[nodiscard]] std::string staged_time(const std::string& column, const std::string& type) const;
  [[nodiscard]] std::string if_plain_time(const std::string& column, const std::string& plain,
                                          const std::string& other) const;
  [[nodiscard]] std::string staged_end() const;
  void check_columns(Staging& staging) const;
  void choose_columns(Staging& staging);
  [[nodiscard]] std::string versions_sql(Staging& staging, const std::string& start, Names selected) const;
  bool store_if_plain(Staging& staging);
  void store_with_care(Staging& staging, bool is_new);
  void check_starts_and_flags(Staging& staging);
  void read_versions(Staging& staging);
  void check_periods();
  bool has_future();
  void adopt();
  void insert();
  void advance_sequences();
  void record_snapshot(const std::string& latest);

  const Session& session_;
  Database& database_;
  const Table table_;
  const std::string key_;
  const std::string start_;
  const std::string end_;
  std::vector<Column> columns_;  // Those that the file gives, without the period.
  std::size_t versions_ = 0;
  std::size_t current_ = 0;
  Names notes_;
};

std::string Import::name_in_file(const std::string& column) const {
  const NamedArguments& track = session_.options.track;
  std::string name;
  if (column == table_.start_column) name = track.at("start_column");
  if (column == table_.end_column) name = track.at("end_column");
  if (column == table_.current_column) name = track.at("current_column");
  return name.empty() ? column : name;
}

// A file without a header has every column, as an export has.
Expected Import::expected_columns() const {
  const Options& options = session_.options;
  Expected expected{options, table_.key, {}, {}, {}, {}, table_.columns};
  for (Column& column : expected.columns) expected.known.push_back(column.name = name_in_file(column.name));
  expected.key.push_back(name_in_file(table_.start_column));
  expected.required = expected.key;
  expected.required.push_back(name_in_file(table_.end_column));
  if (const std::string& deleted = options.merge.deleted_column; !deleted.empty()) {
    expected.required.push_back(respelled({deleted}, expected.known).front());
    if (!contains(expected.known, expected.required.back())) expected.known.push_back(deleted);
  }
  expected.positional = expected.known;
  return expected;
}

void Import::check_columns(Staging& staging) const {
  const MergeOptions& merge = session_.options.merge;
  const Names known = expected_columns().known;
  for (const std::string& name : staging.reader().names()) {
    if (contains(known, name) || merge.extra_columns == "skip") continue;
    throw Refusal("table " + printable(table_.label) + " has no column " + shown(name) +
                      "\nHINT:  See --start-column and --end-column, or pass --extra-columns skip.",
                  sqlstate::kNoColumn);
  }
  for (const std::string& name : known) {
    const Column* column = table_.find(name);
    const bool optional =
        column != nullptr && name != table_.end_column && (!column->compared || merge.may_lack_columns());
    if (optional || staging.find(name) != nullptr) continue;
    throw Refusal("the file has no column " + shown(name), sqlstate::kNoColumn);
  }
}

// A staged column as `type`. That has no modifier, as a cast would cut a long text short where INSERT refuses it.
std::string Import::staged(const std::string& column, const std::string& type) const {
  return quote_name(name_in_file(column)) + "::" + type;
}

// Text with a UTC offset is an instant, as in a load.
std::string Import::staged_time(const std::string& column, const std::string& type) const {
  std::string instant = staged(column, "timestamptz");
  if (type != "date" && type != "timestamp" && type != "timestamp without time zone") return instant;
  const std::string local = staged(column, "timestamp");
  return "(CASE WHEN " + local + " = " + instant + " THEN " + local + " ELSE " + instant + "::timestamp END)::" + type;
}

// A time in the usual form of its grain has no offset, and need be read only once.
std::string Import::if_plain_time(const std::string& column, const std::string& plain, const std::string& other) const {
  const bool is_daily = table_.grain == "date";
  if (!is_daily && table_.grain != "timestamp" && table_.grain != "timestamp without time zone") return plain;
  return "CASE WHEN " + staged(column, "text") + " LIKE '____-__-__" + (is_daily ? "" : " __:__:__") + "' THEN " +
         plain + " ELSE " + other + " END";
}

// As in zipper_track, only the table's open end and what can be nothing but such a mark is open. A lease may end in 99
// years.
std::string Import::staged_end() const {
  const std::string end = staged(table_.end_column, table_.grain);
  // The server has spelled it, as a time.
  const std::string open = table_.open_end == "null" ? "infinity" : table_.open_end;
  const std::string mark = "least('9000-01-01', '" + open + "'::" + table_.grain + ")";
  return if_plain_time(
      table_.end_column, "nullif(least(" + end + ", " + mark + "), " + mark + ")",
      "CASE WHEN " + end + " < " + mark + " THEN " + staged_time(table_.end_column, table_.grain) + " END");
}

void Import::choose_columns(Staging& staging) {
  const Names period = {table_.start_column, table_.end_column, table_.current_column};
  for (const Column& column : table_.columns) {
    if (!column.generated && !contains(period, column.name) && staging.find(column.name) != nullptr)
      columns_.push_back(column);
  }
}

// With the target's names and types. A current version has no end.
std::string Import::versions_sql(Staging& staging, const std::string& start, Names selected) const {
  selected.push_back(start + " AS " + start_);
  selected.push_back(staged_end() + " AS " + end_);
  for (const Column& column : columns_)
    selected.push_back(staged(column.name, column.type) + " AS " + quote_name(column.name));
  std::string rows = staging.name();
  if (const std::string& deleted = session_.options.merge.deleted_column; !deleted.empty()) {
    rows += " WHERE " + staged(respelled({deleted}, staging.reader().names()).front(), "boolean") + " IS NOT TRUE";
  }
  return "SELECT " + join(selected) + " FROM " + rows;
}

// In one pass, if the server finds nothing that store_with_care() might refuse or mend.
bool Import::store_if_plain(Staging& staging) {
  const Options& options = session_.options;
  // The server does not get to see the rows that are gaps.
  if (!options.merge.deleted_column.empty()) check_starts_and_flags(staging);
  const std::string& column = table_.start_column;
  std::string start = staged_time(column, table_.grain);
  if (table_.grain == "date")
    start = "CASE WHEN " + staged(column, "timestamp") + " = " + staged(column, "date") + " THEN " + start + " END";
  Names flag;
  if (staging.find(name_in_file(table_.current_column)) != nullptr)
    flag.push_back(staged(table_.current_column, "boolean") + " AS " + quote_name(table_.current_column));
  // Citus would warn of a temporary view, and fail to drop it.
  database_.query("SET LOCAL citus.enable_ddl_propagation = off");
  database_.query(std::string("CREATE TEMP VIEW ") + kPlainVersions + " AS " +
                  versions_sql(staging, if_plain_time(column, staged(column, table_.grain), start), flag));
  const std::vector<Row> stored = database_.query("SELECT * FROM zipper_internal.import_versions($1, $2, $3)",
                                                  {table_.name, kPlainVersions, options.force ? "true" : "false"});
  database_.query(std::string("DROP VIEW ") + kPlainVersions);
  database_.query("SET LOCAL citus.enable_ddl_propagation = DEFAULT");
  if (stored.empty()) return false;
  versions_ = std::stoul(stored[0][0].value_or(""));
  current_ = std::stoul(stored[0][1].value_or(""));
  record_snapshot(stored[0][2].value_or(""));
  return true;
}

void Import::store_with_care(Staging& staging, bool is_new) {
  check_starts_and_flags(staging);
  read_versions(staging);
  check_periods();
  if (is_new && has_future()) return adopt();
  insert();
  record_snapshot(database_.value("SELECT greatest(max(" + start_ + "), max(" + end_ + ")" +
                                  (table_.inclusive_end ? " + 1" : "") + ") FROM " + kVersions));
}

// What the table would otherwise lose in silence.
void Import::check_starts_and_flags(Staging& staging) {
  const auto first_start = [&](const std::string& condition) {
    return database_.value("SELECT " + staged(table_.start_column, "text") + " FROM " + staging.name() + " WHERE " +
                           condition + " LIMIT 1");
  };
  if (table_.grain == "date") {
    const std::string start =
        first_start(staged(table_.start_column, "timestamp") + " <> " + staged(table_.start_column, "date"));
    if (!start.empty()) {
      throw Refusal("a version starts at " + shown(start) + ", but the table keeps only days" +
                        "\nHINT:  Import into one whose grain is timestamp or timestamptz.",
                    sqlstate::kBadDate);
    }
  }
  if (staging.find(name_in_file(table_.current_column)) == nullptr) return;
  const std::string start =
      first_start(staged(table_.current_column, "boolean") + " <> (" + staged_end() + " IS NULL)");
  if (!start.empty())
    throw Refusal("the flag and the end of a version from " + shown(start) + " disagree on whether it is current");
}

void Import::read_versions(Staging& staging) {
  database_.query(std::string("CREATE TEMP TABLE ") + kVersions + " ON COMMIT DROP AS " +
                  versions_sql(staging, staged_time(table_.start_column, table_.grain), {}));
  // The gaps of a table of dates show that it needs other bounds.
  if (table_.grain == "date" || session_.options.force) return;
  database_.query("SELECT zipper_internal.close_false_gaps($1, $2)", {kVersions, table_.name});
}

void Import::check_periods() {
  const std::string periods = "SELECT " + start_ + " AS start, " + end_ + (table_.inclusive_end ? " + 1" : "") +
                              " AS gone_at, lead(" + start_ + ") OVER (PARTITION BY " + key_ + " ORDER BY " + start_ +
                              ") AS next, concat(ROW(" + key_ + "), ' from ', " + start_ + ") AS version FROM " +
                              kVersions;
  const bool exclusive_days = table_.grain == "date" && !table_.inclusive_end;
  const Names findings = {"count(*)", "count(*) FILTER (WHERE gone_at IS NULL)",
                          "min(version) FILTER (WHERE next < coalesce(gone_at, 'infinity') OR gone_at <= start)",
                          exclusive_days ? "bool_or(next = gone_at + 1) AND NOT bool_or(next = gone_at)" : "false"};
  const Row found = database_.query("SELECT " + join(findings) + " FROM (" + periods + ") v").front();
  versions_ = std::stoul(found[0].value_or(""));
  current_ = std::stoul(found[1].value_or(""));
  const bool force = session_.options.force;
  if (versions_ == 0 && !force) {
    throw Refusal("the file has no versions\nHINT:  If that is meant, pass --force.", sqlstate::kNoData);
  }
  if (found[2]) {
    throw Refusal(
        "the version of key " + printable("(" + join(table_.key) + ")=" + *found[2]) +
            " overlaps the next, or ends before it starts\nHINT:  If each version ends on the day that the next " +
            "starts, the table needs --bounds '[)'. To mend a history, pass repair to zipper_track.",
        sqlstate::kOverlap);
  }
  if (found[3] == "t" && !force) {
    throw Refusal(
        "versions end a day before the next starts, but the table's ends are exclusive\nHINT:  The table needs "
        "--bounds '[]'. If the gaps are real, pass --force.",
        sqlstate::kGuard);
  }
}

bool Import::has_future() {
  return database_.value(std::string("SELECT EXISTS (SELECT FROM ") + kVersions + " WHERE greatest(" + start_ + ", " +
                         end_ + ") > now() + interval '1 day')") == "t";
}

// Without a horizon, no write may reach into the future. zipper_track takes such versions as they are.
void Import::adopt() {
  const Options& options = session_.options;
  session_.extension.call("zipper_untrack", {{"relation", table_.name}}, "*");
  Names names;
  for (const Column& column : columns_) names.push_back(column.name);
  names.push_back(table_.start_column);
  std::string into = quote_names(names) + ", " + end_;
  std::string values = quote_names(names) + ", coalesce(" + end_ + ", nullif($1, 'null')::" + table_.grain + ")";
  if (const Column* flag = table_.find(table_.current_column)) {
    into += ", " + quote_name(flag->name);
    values += ", (" + end_ + " IS NULL)::integer::" + flag->type;
  }
  database_.query(
      "INSERT INTO " + table_.name + " (" + into + ") OVERRIDING SYSTEM VALUE SELECT " + values + " FROM " + kVersions,
      {table_.open_end});
  NamedArguments arguments = options.track;
  arguments["start_column"] = table_.start_column;
  arguments["end_column"] = table_.end_column;
  arguments["current_column"] = table_.current_column;
  arguments["open_end"] = table_.open_end;
  if (!options.complete_until.empty())
    arguments["complete_until"] = read_date(database_, options.complete_until, options.date_order);
  names.clear();
  for (const Column& column : table_.columns) names.push_back(column.name);
  track(session_, table_.name, names, arguments);
}

void Import::insert() {
  Names names;
  for (const Column& column : columns_) names.push_back(column.name);
  names.push_back(table_.start_column);
  const auto insert_where = [&](const std::string& list, const std::string& condition) {
    database_.query("INSERT INTO " + table_.name + " (" + list + ") OVERRIDING SYSTEM VALUE SELECT " + list + " FROM " +
                    kVersions + " WHERE " + condition);
  };
  // A current version is stored as it is given only while it is its key's first.
  insert_where(quote_names(names), end_ + " IS NULL");
  const std::string open = "SELECT count(*) FROM " + table_.name + " v WHERE " +
                           session_.extension.qualified("zipper_asof") + "(v.*, now() + interval '2 days')";
  if (database_.value(open) != std::to_string(current_)) {
    throw Refusal("earlier snapshots of table " + printable(table_.label) + " would close the current versions" +
                      "\nHINT:  Import into a new table.",
                  sqlstate::kWrongState);
  }
  insert_where(quote_names(names) + ", " + end_, end_ + " IS NOT NULL");
}

// Past the ids that were imported. No rollback takes this back.
void Import::advance_sequences() {
  for (const Column& column : columns_) {
    if (!column.computed) continue;
    database_.query("SELECT setval(name, greatest(nextval(name), (SELECT max(" + quote_name(column.name) + ") FROM " +
                        table_.name + "))) FROM pg_get_serial_sequence($1, $2) name",
                    {table_.name, column.name});
  }
}

// A late load then amends the past and leaves the current rows alone, as in a history that zipper_track adopts.
void Import::record_snapshot(const std::string& latest) {
  const std::string& given = session_.options.complete_until;
  const std::string at = given.empty() ? latest : read_date(database_, given, session_.options.date_order);
  if (at.empty() || at == "-infinity") return;
  Names names;
  for (const Column& column : table_.columns) {
    if (!column.own && !column.computed) names.push_back(column.name);
  }
  database_.query(std::string("CREATE TEMP TABLE ") + kSnapshot + " ON COMMIT DROP AS SELECT " + quote_names(names) +
                      " FROM " + table_.name + " v WHERE " + session_.extension.qualified("zipper_asof") +
                      "(v.*, $1::timestamptz)",
                  {at});
  session_.extension.call(
      "zipper_merge",
      {{"target", table_.name}, {"source", kSnapshot}, {"at", at}, {"mode", "snapshot"}, {"force", "true"}}, "*");
}

}  // namespace

int run_import(const Session& session) {
  const Options& options = session.options;
  std::vector<Dataset> datasets = given_datasets(options);
  // Messages name a part by its path from here.
  Dataset all{options.files.size() == 1 ? options.files.front() : ".", {}};
  for (Dataset& dataset : datasets) std::ranges::move(dataset.parts, std::back_inserter(all.parts));
  const std::string label = file_label(all.path);

  const bool is_new = !is_tracked(session);
  Import import(session, prepare_table(session, all));
  try {
    import.run(all, is_new);
  } catch (const Refusal& refusal) {
    throw all.path == "." ? refusal : refusal.in(label);
  }
  if (!options.dry_run) session.database.commit();
  import.report(label);
  return kExitDone;
}

}  // namespace zipper::cli
