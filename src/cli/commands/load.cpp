#include "cli/commands/load.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <iostream>
#include <map>
#include <optional>
#include <utility>
#include <variant>

#include "cli/commands/advice.h"
#include "cli/commands/event_load.h"
#include "cli/commands/file_ends.h"
#include "cli/commands/file_memory.h"
#include "cli/commands/load_plan.h"
#include "cli/commands/steering.h"
#include "cli/errors.h"
#include "cli/formats/events.h"
#include "cli/input/unfinished.h"
#include "cli/names.h"
#include "cli/output/json_line.h"
#include "cli/spelling.h"

namespace zipper::cli {
namespace {

// A rehearsal costs about as much as to load so many bytes.
constexpr std::size_t kBytesWorthRehearsing = std::size_t{64} * 1024;

// A smaller file gains nothing by a shortcut.
constexpr std::size_t kBytesWorthShortcut = std::size_t{256} * 1024;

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
          {"at", load.has_events ? "" : load.at},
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

// The size of a pipe is not known.
bool is_small(const Dataset& dataset) {
  std::size_t bytes = 0;
  for (const Part& part : dataset.parts) bytes += part.open_rows ? 0 : stored_size(part);
  return bytes > 0 && bytes < kBytesWorthRehearsing;
}

// It is 0 unless all of the dataset can be read a second time.
std::size_t rereadable_bytes(const Dataset& dataset) {
  std::size_t bytes = 0;
  for (const Part& part : dataset.parts) {
    std::error_code unreadable;
    if (part.open_rows || part.file() == "-" || !std::filesystem::is_regular_file(part.file(), unreadable)) return 0;
    bytes += stored_size(part);
  }
  return bytes;
}

LoadResult result_for(const Load& load, const Options& options) {
  LoadResult result;
  result.path = load.dataset.path;
  result.date = load.date;
  result.dated_by = load.has_events ? "its events" : options.merge.date_column;
  result.dry_run = options.dry_run;
  return result;
}

// Loads one file or folder.
class Loader {
 public:
  Loader(const Session& session, const Table& table, const Load& load)
      : load_(load),
        table_(table),
        options_(options_for(load, table_, session.options)),
        session_{options_, session.database, session.extension},
        expected_(expected_columns(table_, options_)),
        staging_(load.dataset, expected_),
        steering_(staging_, table_, options_.merge) {
    if (load.has_events) staging_.find(core::kEventKindColumn)->type = "integer";
  }

  // Unless its rows may add columns to the staging table, or give them types.
  void stage_in(KeptTable& kept) {
    const MergeOptions& merge = options_.merge;
    if (staging_.reader().rows_name_columns() || load_.dataset.parts.size() > 1 || load_.has_events) return;
    // The reason of a rejected row may name the table.
    if (merge.deleted_column.empty() && merge.sequence_column.empty() && merge.max_rejected == 0) staging_.use(kept);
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

  // Whether run() may leave unchanged rows out, or send a first load straight to the merge. Either may give up.
  bool allow_shortcuts(const std::vector<Load>& loads) {
    const MergeOptions& merge = options_.merge;
    // The claims of snapshots are read from the staging table.
    const bool claims_scopes = loads.size() > 1 && !merge.scope.empty();
    takes_shortcut_ = rereadable_bytes(load_.dataset) >= kBytesWorthShortcut && staging_.is_simple() &&
                      !options_.dry_run && !load_.has_events && !claims_scopes && merge.missing_columns != "null";
    return takes_shortcut_;
  }

  // Leaves the transaction open. `write_times` are those from before the file's `print` was taken.
  LoadResult run(const std::vector<Load>& loads, const FileMemory& memory, FilePrint& print,
                 const std::string& write_times) {
    Database& database = session_.database;
    Progress progress = progress_of(load_.dataset, options_);
    NamedArguments arguments = {{"source_name", "pg_temp." + quote_name(staging_.label())}, {"file", print.written()}};
    if (may_send()) return send(progress, std::move(arguments), write_times);
    // One stream must give one history, from wherever it is loaded.
    const std::string own_zone = load_.has_events ? set_time_zone(database, table_.time_zone) : "";
    // Ordering events leaves records, also in a dry run.
    const bool takes_back = load_.has_events && options_.dry_run;
    if (takes_back) database.query("SAVEPOINT dry_run");
    std::optional<RowSkipper::Request> skipping;
    if (takes_shortcut_) skipping = {table_.name, load_.at, options_.merge.snapshot, rereadable_bytes(load_.dataset)};
    staging_.copy(database, progress, std::move(skipping));
    progress.merging();
    check_last_rows(database, table_, staging_, load_.has_events ? "" : load_.at);
    check_skipped_headers(memory, print);
    check_unwritten(write_times, print);
    arguments["file"] = print.written();
    if (load_.has_events && !order_events(session_, table_, staging_, load_.date)) arguments["force"] = "true";
    arguments["unchanged_marker"] = staging_.unchanged_marker();
    steering_.finish(database);
    LoadResult result = result_of(merge(std::move(arguments)));
    // After the merge, which names the row of a date that it cannot read.
    claim_snapshots(session_, table_, loads, load_, steering_.arguments());
    if (!staging_.is_kept()) database.query(takes_back ? "ROLLBACK TO dry_run" : "DROP TABLE " + staging_.name());
    if (load_.has_events) set_time_zone(database, own_zone);
    return result;
  }

 private:
  // The options that are ruled out need the rows as text, or may change the merge's arguments by what the file holds.
  bool may_send() {
    return takes_shortcut_ && options_.merge.max_rejected == 0 && options_.merge.unchanged_marker.empty() &&
           options_.input.skip == 0 &&
           session_.database.value("SELECT zipper_internal.expect_rows($1)", {table_.name}) == "t";
  }

  // Whatever is amiss with the file, the staged load says it better.
  LoadResult send(Progress& progress, NamedArguments arguments, const std::string& write_times) {
    const auto at_end = [&] {
      const auto is_odd = [](const DatasetReader::PartEnd& end) { return !end.ends.footer.empty(); };
      if (std::ranges::any_of(staging_.reader().part_ends(), is_odd) || write_times_of(load_.dataset) != write_times) {
        give_up_shortcut();
      }
      progress.merging();
    };
    const Row counts = merge(std::move(arguments), [&](const std::string& query, const Names& parameters) {
      try {
        staging_.send(session_.database, progress, "CREATE TABLE pg_temp.\"zipper merged\" AS " + query, parameters,
                      at_end);
      } catch (const ServerError& error) {
        // A later row of JSON may name the column that is missing.
        if (error.sqlstate().starts_with("22") ||
            contains({sqlstate::kNullValue, sqlstate::kNoColumn}, error.sqlstate()))
          give_up_shortcut();
        throw;
      }
      return session_.database.query("TABLE pg_temp.\"zipper merged\"");
    });
    session_.database.query("DROP TABLE pg_temp.\"zipper merged\", " + staging_.name());
    return result_of(counts);
  }

  void check_skipped_headers(const FileMemory& memory, FilePrint& print) const {
    for (const DatasetReader::PartEnd& end : staging_.reader().part_ends()) {
      const Names& header = end.ends.skipped_header;
      if (header.empty() || memory.take_header(header, end.ends.placed_columns, print) || options_.force) continue;
      throw Refusal(
          (end.label.empty() ? "" : end.label + ": ") + "the header that --skip leaves out, " + shown(join(header)) +
          ", has the names of the last file's in another order" +
          "\nHINT:  Give --columns in the new order, or match the names with --rename. If only the header has "
          "changed, pass --force.");
    }
  }

  void check_unwritten(const std::string& write_times, FilePrint& print) const {
    if (write_times_of(load_.dataset) == write_times) return;
    print.content.clear();
    if (options_.force) return;
    throw Refusal("the file was written to while it was read\nHINT:  Load it once its writer is done.",
                  sqlstate::kInUse);
  }

  [[nodiscard]] LoadResult result_of(const Row& counts) const {
    LoadResult result = result_for(load_, options_);
    auto cell = counts.begin();
    result.load_id = *cell++;
    for (std::int64_t* count :
         {&result.source_rows, &result.inserted, &result.updated, &result.deleted, &result.unchanged}) {
      *count = to_integer((cell++)->value_or("")).value_or(0);
    }
    if (options_.merge.max_rejected > 0) result.rejected = *cell;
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
    return merge(std::move(arguments), [&](const std::string& query, const Names& parameters) {
      return session_.database.query(query, parameters);
    });
  }

  Row merge(NamedArguments arguments, const std::function<std::vector<Row>(const std::string&, const Names&)>& run) {
    arguments["ranks_times"] = true_if(!load_.has_events && (load_.has_time() || steering_.has_times()));
    arguments.merge(steering_.arguments());
    arguments.merge(merge_arguments(session_, table_, load_));
    try {
      Names parameters;
      const std::string call = session_.extension.call_sql("zipper_internal.merge_file", arguments, parameters);
      return run("SELECT * FROM " + call, parameters).front();
    } catch (const ServerError& error) {
      refuse_merge(KeptTable::renamed(error, staging_.label()), table_, staging_.reader().names(), options_.merge);
    }
  }

  const Load& load_;
  const Table& table_;
  const Options options_;
  const Session session_;
  const Expected expected_;
  Staging staging_;
  Steering steering_;
  bool takes_shortcut_ = false;
};

// The loads of one call.
class Call {
 public:
  Call(const Session& session, Commit commit)
      : session_(session),
        commit_(commit),
        table_(open_table(session.database, session.extension, session.options.table)),
        loads_(plan_loads(session, table_)),
        memory_(session, table_),
        kept_(session.database) {}

  bool run(const std::function<void(const LoadResult&)>& report) {
    const Options& options = session_.options;
    std::size_t refused = 0;
    for (const Load& load : loads_) {
      const std::variant<LoadResult, Refusal> outcome = attempt(load);
      const Refusal* refusal = std::get_if<Refusal>(&outcome);
      if (refusal == nullptr) {
        report(std::get<LoadResult>(outcome));
      } else if (options.keep_going && commit_ == Commit::kEachFile && !refusal->sqlstate().starts_with("08")) {
        session_.database.rollback();
        print_error(*refusal, options.output.json, load.dataset.path);
        ++refused;
      } else {
        const std::size_t later = &loads_.back() - &load;
        throw Refusal(
            refusal->what() + (later == 0 ? "" : "\nStopped here, before " + counted(later, "later file") + "."),
            refusal->sqlstate());
      }
    }
    if (commit_ == Commit::kByCaller) {
      drop_claims(session_.database);
    }
    // Behind a pooler, it would outlive the connection.
    if (kept_.drop() && commit_ == Commit::kEachFile) session_.database.commit();
    if (refused > 0 && !options.output.json) {
      std::cerr << "zipper: " << refused << " of " << counted(loads_.size(), "file")
                << (refused == 1 ? " was" : " were") << " refused\n";
    }
    return refused == 0;
  }

 private:
  std::variant<LoadResult, Refusal> attempt(const Load& load) {
    if (load.refusal) return *load.refusal;
    try {
      return load_one(load);
    } catch (const Refusal& refusal) {
      return refusal.in(file_label(load.dataset.path));
    } catch (const std::filesystem::filesystem_error& error) {
      return Refusal(printable(error.what()), sqlstate::kInputOutput).in(file_label(load.dataset.path));
    }
  }

  // Of one day's files that say on, off and on, the third is news, though it has the content of the first.
  void mark_return(FilePrint& print) {
    Names& contents = contents_by_settings_[print.settings];
    if (contents.empty() || contents.back() != print.content) contents.push_back(print.content);
    if (const auto turn = std::ranges::count(contents, print.content); turn > 1) {
      print.settings += "+" + std::to_string(turn);
    }
  }

  LoadResult load_one(const Load& load) {
    const Options& options = session_.options;
    const std::string write_times = write_times_of(load.dataset);
    FilePrint print = memory_.print_of(load);
    if (!load.own_time().empty() && !print.content.empty()) mark_return(print);
    if (const Cell earlier = options.reload ? Cell() : memory_.loaded_by(print)) {
      LoadResult result = result_for(load, options);
      result.skipped = true;
      result.load_id = earlier;
      result.notes = memory_.notes_on_skipping(*earlier);
      return result;
    }
    if (!options.force && (options.merge.snapshot || !load.missing_at.empty())) require_finished(load.dataset);
    const bool is_first = !std::exchange(has_loaded_, true);
    // The load before may have added columns.
    if (!is_first && options.merge.extra_columns == "add")
      table_ = open_table(session_.database, session_.extension, options.table);
    Loader loader(session_, table_, load);
    // A wrong option is best told before any bad row, and the first file shows it.
    if (is_first || !is_small(load.dataset)) {
      loader.rehearse();
    } else {
      loader.stage_in(kept_);
    }
    const auto run = [&](Loader& each) { return each.run(loads_, memory_, print, write_times); };
    LoadResult result = loader.allow_shortcuts(loads_) ? try_shortcuts(loader, load, run) : run(loader);
    if (commit_ == Commit::kEachFile) {
      session_.database.commit();
      kept_.note_commit();
    }
    memory_.add(print, result.load_id);
    return result;
  }

  LoadResult try_shortcuts(Loader& loader, const Load& load, const std::function<LoadResult(Loader&)>& run) {
    Database& database = session_.database;
    database.query("SAVEPOINT shortcut");
    LoadResult result;
    try {
      result = run(loader);
    } catch (const Refusal& refusal) {
      if (refusal.sqlstate() != core::kSendAllRows) throw;
      database.query("ROLLBACK TO shortcut");
      Loader again(session_, table_, load);
      result = run(again);
    }
    database.query("RELEASE shortcut");
    return result;
  }

  const Session& session_;
  Commit commit_;
  Table table_;
  const std::vector<Load> loads_;
  FileMemory memory_;
  std::map<std::string, Names> contents_by_settings_;
  KeptTable kept_;
  bool has_loaded_ = false;
};

}  // namespace

bool load_files(const Session& session, Commit commit, const std::function<void(const LoadResult&)>& report) {
  return Call(session, commit).run(report);
}

void print_result(const LoadResult& result, const OutputOptions& output, const std::string& table) {
  const std::array<std::pair<const char*, std::int64_t>, 4> counts = {{{"inserted", result.inserted},
                                                                       {"updated", result.updated},
                                                                       {"deleted", result.deleted},
                                                                       {"unchanged", result.unchanged}}};
  if (output.json) {
    JsonLine line;
    if (!table.empty()) line.text("table", table);
    line.text("file", result.path)
        .text("date", result.date)
        .json("load_id", result.skipped ? "null" : result.load_id.value_or("null"));
    line.json("source_rows", std::to_string(result.source_rows));
    for (const auto& [name, count] : counts) line.json(name, std::to_string(count));
    if (result.rejected) line.json("rejected", *result.rejected);
    if (result.skipped) line.flag("skipped", true).json("loaded_by", result.load_id.value_or("null"));
    line.flag("dry_run", result.dry_run).list("notes", result.notes).print();
  } else {
    const std::string label = (table.empty() ? "" : printable(table) + ": ") + file_label(result.path);
    print_notes(label, result.notes);
    std::cout << label << ": " << (result.date.empty() ? "dated by " + result.dated_by : result.date) << ": ";
    if (result.skipped) {
      std::cout << "skipped, already loaded (load " << result.load_id.value_or("") << "; see --reload)";
    } else {
      std::cout << counted(result.source_rows, "row");
      for (const auto& [name, count] : counts) std::cout << ", " << count << ' ' << name;
    }
    if (result.rejected) std::cout << ", " << *result.rejected << " rejected";
    std::cout << (result.dry_run ? " (dry run)" : "") << '\n';
  }
  if (!result.skipped) std::cout.flush();
}

int run_load(const Session& session) {
  const auto print = [&](const LoadResult& result) { print_result(result, session.options.output); };
  return load_files(session, Commit::kEachFile, print) ? kExitDone : kExitRefused;
}

}  // namespace zipper::cli
