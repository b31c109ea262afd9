// zipper run: the tables of a job file, in one transaction.

#include <glob.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <iostream>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "cli/commands/init.h"
#include "cli/commands/job_file.h"
#include "cli/commands/load.h"
#include "cli/errors.h"
#include "cli/names.h"
#include "cli/output/json_line.h"
#include "cli/server/table.h"

namespace zipper::cli {
namespace {

// It is printed after the commit, so that no line tells of a load that was rolled back.
struct TableReport {
  std::string table;
  bool dry_run = false;
  std::optional<NewTable> created{};
  Names changed_settings{};
  std::vector<LoadResult> loads{};
};

Names matches_of(const std::string& pattern) {
  // Such a name may hold brackets or a star.
  std::error_code absent;
  if (std::filesystem::exists(pattern, absent)) return {pattern};
  glob_t found{};
  const std::unique_ptr<glob_t, void (*)(glob_t*)> owner(&found, globfree);
  // A folder that cannot be listed must not pass for an empty one.
  const auto stops = [](const char* /*path*/, int error) { return error == ENOENT || error == ENOTDIR ? 0 : 1; };
  const int outcome = glob(pattern.c_str(), GLOB_BRACE, stops, &found);
  if (outcome == GLOB_NOMATCH) return {};
  if (outcome != 0) throw Refusal("a folder of " + shown(pattern) + " cannot be read", sqlstate::kInputOutput);
  return {found.gl_pathv, found.gl_pathv + found.gl_pathc};
}

// A table may list a pattern for each format that it has ever been sent, so one that matches is enough. A plain name
// must be there.
Names find_files(const Names& patterns) {
  Names files;
  std::set<std::filesystem::path> seen;
  Names unmatched;
  for (const std::string& pattern : patterns) {
    const Names matches = matches_of(pattern);
    for (const std::string& match : matches) {
      if (seen.insert(std::filesystem::path(match).lexically_normal()).second)
        files.push_back(match == "-" ? "./-" : match);
    }
    if (!matches.empty()) continue;
    if (pattern.find_first_of("*?[{") == std::string::npos)
      throw Refusal("there is no file " + shown(pattern), sqlstate::kNoFile);
    unmatched.push_back("no file matches " + shown(pattern));
  }
  if (files.empty() && !patterns.empty()) {
    throw Refusal(join(unmatched, ", and ") + "\nHINT:  Patterns start from the job's folder, " +
                      printable(std::filesystem::current_path().string()) + ".",
                  sqlstate::kNoFile);
  }
  print_notes("", unmatched);
  return files;
}

// A second run waits here, and then finds the tables made and the files loaded. The locks are taken in one order, and
// by the name without its schema, which all spellings of a table share.
void await_other_runs(Database& database, const std::vector<JobTable>& tables) {
  std::set<std::string> names;
  for (const JobTable& table : tables) {
    names.insert(database.value("SELECT parts[cardinality(parts)] FROM parse_ident($1) parts",
                                {quote_table_name(database, table.load.table)}));
  }
  for (const std::string& name : names) {
    database.query("SELECT pg_advisory_xact_lock(hashtextextended('zipper run ' || $1, 0))", {name});
  }
}

bool has_setting(const Session& session, const Table& table, const std::string& name, const std::string& value) {
  const std::string tracked =
      " FROM " + session.extension.qualified("zipper_tables") + " t WHERE relation = $1::regclass";
  if (!contains({"key", "ignore", "overwrite", "sequence"}, name)) {
    return session.database.value(
               "SELECT jsonb_populate_record(t.*, jsonb_build_object($2::text, $3::text))"
               " IS NOT DISTINCT FROM t.*" +
                   tracked,
               {table.name, name, value}) == "t";
  }
  const Names stored = split_names(session.database.value("SELECT " + quote_name(name) + tracked, {table.name}));
  return std::ranges::is_permutation(respelled(split_names(value), stored), stored);
}

// Gives a table that exists the job's settings, and returns the names of those that it lacked. zipper_track refuses
// what cannot change. It reads the whole table and needs its owner, so it is called only for a difference.
Names update_settings(const Session& session, const JobTable& job) {
  const Table table = open_table(session.database, session.extension, job.load.table);
  NamedArguments wanted = job.init.track;
  wanted["key"] = job.init.key_columns;
  // The first is about the day on which the table was made, and the second then names a file's column.
  wanted.erase("complete_until");
  if (!job.load.merge.end_column.empty()) wanted.erase("end_column");
  const std::string grain = std::exchange(wanted["grain"], "");
  std::erase_if(wanted, [&](const auto& each) {
    return each.second.empty() || has_setting(session, table, each.first, each.second);
  });
  if (!grain.empty() && session.database.value("SELECT $1::regtype", {grain}) != table.grain) wanted["grain"] = grain;
  Names changed;
  for (const auto& [name, value] : wanted) changed.push_back(name);
  if (changed.empty()) return changed;
  Names columns;
  for (const Column& column : table.columns) columns.push_back(column.name);
  track(session, table.name, columns, wanted);
  return changed;
}

TableReport load_table(const Session& job_session, JobTable job) {
  Database& database = job_session.database;
  // A dry run loads in earnest and rolls back, so that each file meets the table that the earlier ones left.
  const bool is_dry = std::exchange(job.load.dry_run, false);
  TableReport report{job.load.table, is_dry || job_session.options.dry_run};
  const Session init{job.init, database, job_session.extension};
  database.query("SAVEPOINT job_table");
  if (!database.value("SELECT to_regclass($1)", {quote_table_name(database, report.table)}).empty()) {
    report.changed_settings = update_settings(init, job);
  } else if (job.init.key_columns.empty()) {
    throw Refusal("the table does not exist\nHINT:  Give its key in the job, to have it made.", sqlstate::kNoTable);
  } else {
    report.created = create_table(init, given_datasets(job.init), false);
  }
  load_files({job.load, database, job_session.extension}, Commit::kByCaller,
             [&](const LoadResult& result) { report.loads.push_back(result); });
  if (is_dry) database.query("ROLLBACK TO job_table");
  database.query("RELEASE job_table");
  return report;
}

void print_report(TableReport& report, const OutputOptions& output) {
  const std::string dry_run = report.dry_run ? " (dry run)" : "";
  if (const std::optional<NewTable>& table = report.created; table && output.json) {
    JsonLine line;
    line.text("table", report.table).flag("created", true).list("columns", table->columns).list("types", table->types);
    line.list("key", table->key).flag("dry_run", report.dry_run).print();
  } else if (table) {
    std::cout << printable(report.table + ": created, tracked by " + join(table->key)) << dry_run << '\n';
  } else if (!report.changed_settings.empty() && output.json) {
    JsonLine()
        .text("table", report.table)
        .list("changed", report.changed_settings)
        .flag("dry_run", report.dry_run)
        .print();
  } else if (!report.changed_settings.empty()) {
    std::cout << printable(report.table) << ": changed " << join(report.changed_settings) << dry_run << '\n';
  }
  for (LoadResult& load : report.loads) {
    load.dry_run = report.dry_run;
    if (load.dry_run && !load.skipped) load.load_id.reset();
    print_result(load, output, report.table);
  }
}

Refusal explained(const Refusal& refusal, const std::string& table) {
  Refusal located = refusal.in(printable(table));
  if (refusal.sqlstate() != "23503") return located;
  return located.with_hint(
      "Tables load in the job's order. Put the one that is referred to first, or make the foreign key DEFERRABLE.");
}

std::vector<JobTable> prepare_job(const Options& options) {
  std::vector<JobTable> tables = read_job_file(options);
  // A file then has one name in messages and records, from wherever the job is started.
  std::filesystem::current_path(std::filesystem::absolute(options.job_file).parent_path());
  for (JobTable& table : tables) {
    try {
      table.init.files = table.load.files = find_files(table.load.files);
    } catch (const Refusal& refusal) {
      throw refusal.in(printable(table.load.table));
    }
  }
  return tables;
}

}  // namespace

int run_job(const Session& session) {
  const Options& options = session.options;
  Database& database = session.database;
  const std::vector<JobTable> tables = prepare_job(options);
  if (!options.default_date.empty()) static_cast<void>(read_date(database, options.default_date, ""));
  // A run that has waited must see what the other committed.
  database.rollback();
  database.query("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
  await_other_runs(database, tables);
  database.query("SET CONSTRAINTS ALL DEFERRED");

  std::vector<TableReport> reports;
  for (const JobTable& table : tables) {
    try {
      reports.push_back(load_table(session, table));
    } catch (const UsageError& error) {
      throw UsageError(printable(table.load.table) + ": " + error.what());
    } catch (const Refusal& refusal) {
      print_error(explained(refusal, table.load.table), options.output.json);
      if (!table.load.keep_going || refusal.sqlstate().starts_with("08")) break;
      database.query("ROLLBACK TO job_table");
    }
  }
  if (reports.size() < tables.size()) {
    if (!options.output.json) std::cerr << "zipper: the job was rolled back, and no table has changed\n";
    return kExitRefused;
  }
  database.query("SET CONSTRAINTS ALL IMMEDIATE");
  if (!options.dry_run) database.commit();
  for (TableReport& report : reports) print_report(report, options.output);
  return kExitDone;
}

}  // namespace zipper::cli
