#include "cli/commands/load.h"

#include <algorithm>
#include <array>
#include <iostream>

#include "cli/commands/advice.h"
#include "cli/commands/event_load.h"
#include "cli/commands/load_plan.h"
#include "cli/commands/steering.h"
#include "cli/errors.h"
#include "cli/formats/events.h"
#include "cli/names.h"
#include "cli/output/json_line.h"
#include "cli/spelling.h"

namespace zipper::cli {
namespace {

Expected expected_columns(const Table& table, const Options& options) {
  Expected expected{options, table.key, table.key, {}, {}, table.sequence, table.columns};
  for (const Column& column : table.columns) {
    // A file's "Start Date" is not zipper's start_date.
    if (column.own) continue;
    expected.known.push_back(column.name);
    if (!column.computed) expected.positional.push_back(column.name);
  }
  for (const std::string& name : steering_columns(options.merge, expected.known)) {
    expected.required.push_back(name);
    if (!contains(expected.positional, name)) expected.positional.push_back(name);
  }
  if (options.merge.date_column == core::kEventTimeColumn) expected.required.emplace_back(core::kEventKindColumn);
  return expected;
}

// Change events steer their own load.
Options options_for(const Load& load, const Table& table, Options options) {
  if (!load.has_events) return options;
  options.merge.date_column = core::kEventTimeColumn;
  options.merge.deleted_column = core::kEventDeletesColumn;
  if (table.sequence.empty()) options.merge.sequence_column = core::kEventPositionColumn;
  options.merge.duplicates = "last";
  options.date = load.date;
  return options;
}

// A list may come in braces, as SQL takes it. Read as values, they would never match.
std::string as_array(Names values) {
  if (values.empty() || (values.front().starts_with('{') && values.back().ends_with('}'))) return join(values, ",");
  for (std::string& value : values) value = array_element(trimmed(value));
  return '{' + join(values, ",") + '}';
}

NamedArguments merge_arguments(const Session& session, const Table& table, const Load& load) {
  const Options& options = session.options;
  const MergeOptions& merge = options.merge;
  return {{"target", table.name},
          {"at", load.has_events ? "" : load.date},
          {"mode", merge.snapshot ? "snapshot" : "changes"},
          {"partial", true_if(merge.partial)},
          {"ignore_nulls", true_if(merge.ignore_nulls)},
          {"extra_columns", merge.extra_columns},
          {"dry_run", true_if(options.dry_run)},
          {"force", true_if(options.force)},
          {"missing_at", load.missing_at},
          {"extracted_at", load.extracted_at},
          {"deleted_values", as_array(merge.deleted_values)},
          {"missing_columns", merge.missing_columns},
          {"duplicates", merge.duplicates},
          {"max_rejected", merge.max_rejected == 0 ? "" : std::to_string(merge.max_rejected)}};
}

// Returns the zone that held before.
std::string set_time_zone(Database& database, const std::string& zone) {
  return database.value("SELECT current_setting('TimeZone'), set_config('TimeZone', $1, true)", {zone});
}

class Loader {
 public:
  Loader(const Session& session, const Load& load)
      : load_(load),
        // Opened for each load, since the one before may have added columns.
        table_(open_table(session.database, session.extension, session.options.table)),
        options_(options_for(load, table_, session.options)),
        session_{options_, session.database, session.extension},
        expected_(expected_columns(table_, options_)),
        staging_(load.dataset, expected_),
        steering_(staging_, table_, options_.merge) {
    if (load.has_events) staging_.find(core::kEventKindColumn)->type = "integer";
  }

  // A dry run without rows finds a wrong column, date or grant before a long file is sent.
  void rehearse() {
    session_.database.query("SAVEPOINT rehearsal");
    staging_.create_for_rehearsal(session_.database);
    if (load_.has_events) drop_event_kinds(session_.database, staging_);
    NamedArguments changed = {
        {"mode", "changes"}, {"scope", ""}, {"missing_at", ""}, {"dry_run", "true"}, {"force", "true"}};
    if (options_.merge.extra_columns == "add") changed["extra_columns"] = "skip";
    merge(std::move(changed));
    session_.database.query("ROLLBACK TO rehearsal");
    session_.database.query("RELEASE rehearsal");
  }

  // Leaves the transaction open.
  LoadResult run(const std::vector<Load>& loads) {
    Database& database = session_.database;
    Progress progress = progress_of(load_.dataset, options_);
    // One stream must give one history, from wherever it is loaded.
    const std::string own_zone = load_.has_events ? set_time_zone(database, table_.time_zone) : "";
    // Ordering events leaves records, also in a dry run.
    const bool takes_back = load_.has_events && options_.dry_run;
    if (takes_back) database.query("SAVEPOINT dry_run");
    staging_.copy(database, progress);
    progress.merging();
    NamedArguments arguments;
    if (load_.has_events && !order_events(session_, table_, staging_, load_.date)) arguments["force"] = "true";
    arguments["unchanged_marker"] = staging_.unchanged_marker();
    steering_.finish(database);
    LoadResult result = result_of(merge(std::move(arguments)));
    if (options_.merge.max_rejected > 0 && result.load_id) {
      result.rejected = database.value("SELECT count(*) FROM " + session_.extension.qualified("zipper_rejects") +
                                           "($1::regclass) WHERE load_id = $2",
                                       {table_.name, *result.load_id});
    }
    // After the merge, which names the row of a date that it cannot read.
    claim_snapshots(session_, table_, loads, load_, steering_.arguments());
    database.query(takes_back ? "ROLLBACK TO dry_run" : "DROP TABLE " + staging_.name());
    if (load_.has_events) set_time_zone(database, own_zone);
    return result;
  }

 private:
  [[nodiscard]] LoadResult result_of(const Row& counts) const {
    LoadResult result;
    result.path = load_.dataset.path;
    result.date = load_.date;
    result.dated_by = load_.has_events ? "its events" : options_.merge.date_column;
    result.dry_run = options_.dry_run;
    auto cell = counts.begin();
    result.load_id = *cell++;
    for (std::int64_t* count :
         {&result.source_rows, &result.inserted, &result.updated, &result.deleted, &result.unchanged}) {
      *count = to_integer((cell++)->value_or("")).value_or(0);
    }
    result.notes = staging_.reader().notes();
    if (load_.has_events && table_.sequence.empty()) {
      result.notes.emplace_back(
          "the table has no sequence, so an event that comes again in a later load can replace a newer one");
    }
    std::ranges::copy(steering_.notes(), std::back_inserter(result.notes));
    return result;
  }

  // `arguments` go before the usual ones.
  Row merge(NamedArguments arguments) {
    arguments.merge(steering_.arguments());
    arguments.merge(merge_arguments(session_, table_, load_));
    try {
      return session_.extension.call("zipper_merge", arguments, "*").front();
    } catch (const ServerError& error) {
      refuse_merge(error, table_, staging_.reader().names(), options_.merge);
    }
  }

  const Load& load_;
  const Table table_;
  const Options options_;
  const Session session_;
  const Expected expected_;
  Staging staging_;
  Steering steering_;
};

}  // namespace

bool load_files(const Session& session, Commit commit, const std::function<void(const LoadResult&)>& report) {
  const std::vector<Load> loads =
      plan_loads(session, open_table(session.database, session.extension, session.options.table));
  for (const Load& load : loads) {
    try {
      Loader loader(session, load);
      loader.rehearse();
      const LoadResult result = loader.run(loads);
      if (commit == Commit::kEachFile) session.database.commit();
      report(result);
    } catch (const Refusal& refusal) {
      const std::size_t later = &loads.back() - &load;
      throw Refusal(file_label(load.dataset.path) + ": " + refusal.what() +
                        (later == 0 ? "" : "\nStopped here, before " + counted(later, "later file") + "."),
                    refusal.sqlstate());
    }
  }
  if (commit == Commit::kByCaller) drop_claims(session.database);
  return true;
}

void print_result(const LoadResult& result, const OutputOptions& output, const std::string& table) {
  const std::array<std::pair<const char*, std::int64_t>, 4> counts = {{{"inserted", result.inserted},
                                                                       {"updated", result.updated},
                                                                       {"deleted", result.deleted},
                                                                       {"unchanged", result.unchanged}}};
  if (output.json) {
    JsonLine line;
    if (!table.empty()) line.text("table", table);
    line.text("file", result.path).text("date", result.date).json("load_id", result.load_id.value_or("null"));
    line.json("source_rows", std::to_string(result.source_rows));
    for (const auto& [name, count] : counts) line.json(name, std::to_string(count));
    if (result.rejected) line.json("rejected", *result.rejected);
    line.flag("dry_run", result.dry_run).list("notes", result.notes).print();
  } else {
    const std::string label = (table.empty() ? "" : printable(table) + ": ") + file_label(result.path);
    print_notes(label, result.notes);
    std::cout << label << ": " << (result.date.empty() ? "dated by " + result.dated_by : result.date) << ": "
              << counted(result.source_rows, "row");
    for (const auto& [name, count] : counts) std::cout << ", " << count << ' ' << name;
    if (result.rejected) std::cout << ", " << *result.rejected << " rejected";
    std::cout << (result.dry_run ? " (dry run)" : "") << '\n';
  }
  std::cout.flush();
}

int run_load(const Session& session) {
  const auto print = [&](const LoadResult& result) { print_result(result, session.options.output); };
  return load_files(session, Commit::kEachFile, print) ? kExitDone : kExitRefused;
}

}  // namespace zipper::cli
