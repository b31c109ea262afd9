#include <algorithm>
#include <iostream>

#include "cli/commands/advice.h"
#include "cli/commands/commands.h"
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

constexpr const char* kCounts =
    "load_id, to_json(r), format('%s %s, %s inserted, %s updated, %s deleted, %s unchanged', source_rows,"
    " CASE source_rows WHEN 1 THEN 'row' ELSE 'rows' END, inserted, updated, deleted, unchanged)";
enum Count : std::size_t { kLoadId, kAsJson, kAsText };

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
    staging_.create_for_rehearsal(session_.database);
    if (load_.has_events) drop_event_kinds(session_.database, staging_);
    NamedArguments changed = {
        {"mode", "changes"}, {"scope", ""}, {"missing_at", ""}, {"dry_run", "true"}, {"force", "true"}};
    if (options_.merge.extra_columns == "add") changed["extra_columns"] = "skip";
    merge(std::move(changed));
    session_.database.rollback();
  }

  void run(const std::vector<Load>& loads) {
    Database& database = session_.database;
    Progress progress = progress_of(load_.dataset, options_);
    // One stream must give one history, from wherever it is loaded.
    if (load_.has_events) database.query("SELECT set_config('TimeZone', $1, true)", {table_.time_zone});
    staging_.copy(database, progress);
    progress.merging();
    NamedArguments arguments;
    if (load_.has_events && !order_events(session_, table_, staging_, load_.date)) arguments["force"] = "true";
    arguments["unchanged_marker"] = staging_.unchanged_marker();
    steering_.finish(database);
    counts_ = merge(std::move(arguments));
    if (options_.merge.max_rejected > 0 && counts_[kLoadId]) {
      rejected_ = database.value("SELECT count(*) FROM " + session_.extension.qualified("zipper_rejects") +
                                     "($1::regclass) WHERE load_id = $2",
                                 {table_.name, *counts_[kLoadId]});
    }
    // After the merge, which names the row of a date that it cannot read.
    claim_snapshots(session_, table_, loads, load_, steering_.arguments());
    // Ordering events leaves records, also in a dry run.
    load_.has_events&& options_.dry_run ? database.rollback() : database.commit();
  }

  void report() const {
    const std::string label = file_label(load_.dataset.path);
    Names notes = staging_.reader().notes();
    if (load_.has_events && table_.sequence.empty()) {
      notes.emplace_back(
          "the table has no sequence, so an event that comes again in a later load can replace a newer one");
    }
    std::ranges::copy(steering_.notes(), std::back_inserter(notes));
    if (options_.output.json) {
      JsonLine line;
      line.text("file", load_.dataset.path).text("date", load_.date).members(counts_[kAsJson].value_or(""));
      if (!rejected_.empty()) line.json("rejected", rejected_);
      line.flag("dry_run", options_.dry_run).list("notes", notes).print();
    } else {
      print_notes(label, notes);
      const std::string dated_by = "dated by " + (load_.has_events ? "its events" : options_.merge.date_column);
      std::cout << label << ": " << (load_.date.empty() ? dated_by : load_.date) << ": "
                << counts_[kAsText].value_or("") << (rejected_.empty() ? "" : ", " + rejected_ + " rejected")
                << (options_.dry_run ? " (dry run)" : "") << '\n';
    }
    std::cout.flush();
  }

 private:
  // `arguments` go before the usual ones.
  Row merge(NamedArguments arguments) {
    arguments.merge(steering_.arguments());
    arguments.merge(merge_arguments(session_, table_, load_));
    try {
      return session_.extension.call("zipper_merge", arguments, kCounts).front();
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
  Row counts_;
  std::string rejected_;
};

}  // namespace

int run_load(const Session& session) {
  const std::vector<Load> loads =
      plan_loads(session, open_table(session.database, session.extension, session.options.table));
  for (const Load& load : loads) {
    try {
      Loader loader(session, load);
      loader.rehearse();
      loader.run(loads);
      loader.report();
    } catch (const Refusal& refusal) {
      const std::size_t later = &loads.back() - &load;
      throw Refusal(file_label(load.dataset.path) + ": " + refusal.what() +
                        (later == 0 ? "" : "\nStopped here, before " + counted(later, "later file") + "."),
                    refusal.sqlstate());
    }
  }
  return kExitDone;
}

}  // namespace zipper::cli
