// The commands that store rows.

#include <array>

#include "cli/arguments/files.h"
#include "cli/arguments/kinds.h"
#include "cli/arguments/subcommand.h"

namespace zipper::cli {
namespace {

void add_control_columns(CLI::App& app, MergeOptions& merge) {
  add_text(app, "--date-column", merge.date_column, "COLUMN", "Holds each row's own date");
  add_text(app, "--deleted-column", merge.deleted_column, "COLUMN", "True, or a time, closes the row's key");
  add_text(app, "--sequence-column", merge.sequence_column, "COLUMNS", "Of a key's rows on one date, the highest wins");
}

Option add_files(CLI::App& app, Options& options, const std::string& help) {
  return add_values(app, "FILE", options.files, "", help).many();
}

// In place of files. It comes last, as it names the options that it excludes.
void add_source(CLI::App& app, SourceOptions& source) {
  begin_group(app, "Reading another database");
  const Option from = add_text(app, "--from", source.conninfo, "CONNINFO", "Database, connection string or URI");
  for (const char* of_files : {"--format", "--hive", "--encoding", "--delimiter", "--skip", "--skip-footer", "--pad",
                               "--columns", "--sheet", "--records"}) {
    from.excludes(of_files);
  }
  add_text(app, "--query", source.query, "SQL", "The query that gives the rows there").needs("--from");
  add_text(app, "--from-table", source.table, "NAME", "The table or view that has them")
      .needs("--from")
      .excludes("--query");
}

// Returns --key.
Option add_new_table(CLI::App& app, Options& options) {
  const Option key =
      add_text(app, "--key", options.key_columns, "COLUMNS", "Columns that identify a row, with commas between");
  add_flag(app, "--types", options.types, "The file's own types, or the narrowest that lose nothing (default: text)");
  NamedArguments& track = options.track;
  add_text(app, "--ignore", track["ignore"], "COLUMNS", "Open no version; the current one gets the newest value");
  add_text(app, "--overwrite", track["overwrite"], "COLUMNS", "Open no version; all get the newest value");
  add_text(app, "--sequence", track["sequence"], "COLUMNS", "Stored, and of a key's rows on one date the highest wins");
  add_text(app, "--start-column", track["start_column"], "NAME", "Default: start_date");
  add_text(app, "--end-column", track["end_column"], "NAME", "Default: end_date");
  add_text(app, "--current-column", track["current_column"], "NAME", "Add a flag for the current version");
  add_choice(app, "--grain", track["grain"], {"date", "timestamptz", "timestamp"},
             "date (default), timestamptz or timestamp")
      .type_name("TYPE");
  add_choice(app, "--bounds", track["bounds"], {"[]", "[)"}, "[] (default for dates) or [)").type_name("BOUNDS");
  add_text(app, "--open-end", track["open_end"], "VALUE", "A far date (default: 9999-12-31), infinity or null");
  add_text(app, "--time-zone", track["time_zone"], "ZONE", "Where its clock is read (default: the connection's)");
  add_text(app, "--max-deleted", track["max_deleted"], "SHARE", "Of the keys, in one snapshot (default: 0.2)")
      .between(0, 1);
  add_setting(app, "--audit", track["audit"], "true", "Record who opened and closed each version");
  add_setting(app, "--journal", track["journal"], "true", "Insist on a journal, which is the default");
  add_setting(app, "--no-journal", track["journal"], "false", "Keep no journal, so that no load can be undone")
      .excludes("--journal");
  add_text(app, "--horizon", track["horizon"], "INTERVAL", "How far ahead a write may be dated, such as '1 year'");
  add_setting(app, "--protect", track["protect"], "true", "Make DROP TABLE fail");
  return key;
}

constexpr const char* kCompleteUntil = "The time that counts as a snapshot, or -infinity for none";

void add_init(CLI::App& app, Options& options) {
  add_files(app, options, "A file, a folder, or - for standard input").single();
  add_new_table(app, options).required();
  add_text(app, "--complete-until", options.track["complete_until"], "DATE", kCompleteUntil);
  add_file_layout(app, options);
  begin_group(app, "Columns that only steer the loads, and stay out of the table");
  add_control_columns(app, options.merge);
  add_source(app, options.source);
}

void add_overrides(CLI::App& app, Options& options) {
  add_flag(app, "--force", options.force, "Accept a file that seems damaged, is empty, or closes many keys");
  add_flag(app, "--reload", options.reload, "Also load the files that the table remembers");
}

void add_load(CLI::App& app, Options& options) {
  MergeOptions& merge = options.merge;
  add_files(app, options, "Files, folders, or - for standard input");
  add_text(app, "--date", options.date, "DATE", "Default: the date in the file's name, else yesterday");
  add_text(app, "--date-format", options.date_format, "PATTERN", "How the names spell it, for strptime: %d.%m.%Y")
      .excludes("--date");
  add_flag(app, "--snapshot", merge.snapshot, "Close the keys that the file lacks");
  add_dry_run(app, options);
  add_overrides(app, options);
  add_flag(app, "--keep-going", options.keep_going, "Go on after a refused file, and exit with 1 at the end");
  add_control_columns(app, merge);
  add_text(app, "--end-column", merge.end_column, "COLUMN", "Holds each row's own end, in the table's bounds")
      .needs("--date-column");
  add_values(app, "--deleted-values", merge.deleted_values, "VALUES",
             "What that column holds for a deletion, with commas between")
      .split_at(',')
      .check(not_empty)
      .needs("--deleted-column");
  add_text(app, "--extracted-at", merge.extracted_at, "DATE|file", "When the rows were read; file is each file's date")
      .needs("--date-column")
      .excludes("--date");
  add_text(app, "--missing-at", merge.missing_at, "DATE|file", "The same, and close the keys that the file lacks")
      .needs("--date-column")
      .excludes("--date");
  add_text(app, "--scope", merge.scope, "COLUMNS", "The snapshot covers only the file's values of these key columns")
      .needs("--snapshot");
  add_flag(app, "--partial", merge.partial, "Columns that the file lacks keep their values");
  add_flag(app, "--ignore-nulls", merge.ignore_nulls, "Empty fields keep their values");
  add_text(app, "--unchanged-marker", merge.unchanged_marker, "TEXT", "Fields that hold this keep their values");
  add_choice(app, "--extra-columns", merge.extra_columns, {"refuse", "skip", "add"},
             "Columns that the table lacks (default: refuse)");
  add_choice(app, "--missing-columns", merge.missing_columns, {"refuse", "null"},
             "Columns that the file lacks (default: refuse)");
  add_choice(app, "--duplicates", merge.duplicates, {"refuse", "first", "last"},
             "Different rows for one key and date (default: refuse)");
  add_count(
      app, "--max-rejected", kMaxCount, [&merge](std::int64_t count) { merge.max_rejected = count; },
      "Set this many bad rows aside, for zipper rejects");
  add_file_values(app, options);
  add_column_choice(app, "--time-unit", options.input.time_units, {"s", "ms", "us", "ns"},
                    "Of times that are numbers, in --date-column or in change events without a schema");
  add_column_choice(app, "--bytes", options.input.bytes, {"base64", "hex"}, "How Debezium's events spell bytes");
  add_source(app, options.source);
}

void add_job(CLI::App& app, Options& options) {
  add_text(app, "JOB", options.job_file, "", "A TOML file with a [[table]] for each table").required();
  add_text(app, "--date", options.default_date, "DATE", "For the files whose names have no date");
  add_dry_run(app, options);
  add_overrides(app, options);
  add_flag(app, "--no-progress", options.output.no_progress, "Print no progress bar or lines");
}

void add_import(CLI::App& app, Options& options) {
  MergeOptions& merge = options.merge;
  add_files(app, options, "Files, folders, or - for standard input").required();
  add_dry_run(app, options);
  add_flag(app, "--force", options.force, "Accept an empty file, or ends that seem a day early");
  add_text(app, "--deleted-column", merge.deleted_column, "COLUMN", "True makes the version a gap");
  add_text(app, "--complete-until", options.complete_until, "DATE", kCompleteUntil);
  add_choice(app, "--extra-columns", merge.extra_columns, {"refuse", "skip"},
             "Columns that the table lacks (default: refuse)");
  add_choice(app, "--missing-columns", merge.missing_columns, {"refuse", "null"},
             "Columns that the file lacks (default: refuse)");
  begin_group(app, "The table, if it is new");
  add_new_table(app, options);
  begin_group(app, "Options");
  add_file_values(app, options);
}

void add_copy(CLI::App& app, Options& options) {
  add_list(app, "--from", options.copy.sources, "CONNINFO", "Database, connection string or URI").required();
  add_values(app, "--from-table", options.copy.tables, "NAME", "The table's name there; once, or once for each --from")
      .check(not_empty);
}

constexpr auto kSubcommands = std::to_array<Subcommand>({
    {"init", run_init, add_init, "Make and track a table with a file's columns",
     "zipper init users users.csv --key userid\n  zipper init stock stock.csv --key 'shop, item' --ignore exported_at"},
    {"load", run_load, add_load, "Merge files into a table's history, each in one transaction",
     "zipper load users users_*.csv --snapshot\n  zipper load users changes.csv --date-column dt\n"
     "  zipper load users warehouse/users --snapshot\n  zipper load users events.jsonl.gz --format debezium\n"
     "  zipper load users --from 'host=db dbname=shop' --from-table users --snapshot"},
    {"run", run_job, add_job, "Make and load the tables of a job file, all in one transaction",
     "zipper run nightly.toml\n  zipper run nightly.toml --date 2020-06-21 --dry-run"},
    {"import", run_import, add_import, "Store a history that has its own start and end columns",
     "zipper import users history.csv --key userid\n  zipper import users warehouse/userhis --format hive"},
    {"copy", run_copy, add_copy, "Copy a tracked table with its records, or gather its shards, from other databases",
     "zipper copy users --from 'host=old dbname=shop'\n  zipper copy users --from shard0 --from shard1"},
});

}  // namespace

std::span<const Subcommand> loading_commands() { return kSubcommands; }

}  // namespace zipper::cli
