#include "cli/arguments.h"

#include <CLI/CLI.hpp>
#include <span>

#include "cli/errors.h"
#include "cli/formats/formats.h"
#include "cli/hive.h"
#include "cli/output/json_line.h"
#include "cli/stream/commands.h"

namespace zipper::cli {
namespace {

constexpr const char* kExamples = R"(Examples:
  zipper init users users_2020-06-20.csv --key userid
  zipper load users users_*.csv --snapshot
  zipper asof users 2020-06-20 > users.csv
  zipper rollback users 2020-06-20

It connects as psql does: PGHOST, PGDATABASE and the other PG* variables, or -d.
Exit status: 0 done, 1 refused or problems found, 2 wrong usage.)";

// An unset shell variable must not pass for an option that was left out.
std::string not_empty(const std::string& value) { return value.empty() ? "the value is empty" : ""; }

CLI::Option* add_text(CLI::App& app, const std::string& name, std::string& value, const std::string& type,
                      const std::string& help) {
  return app.add_option(name, value, help)->type_name(type)->check(not_empty);
}

void add_connection(CLI::App& app, ConnectionOptions& connection) {
  app.option_defaults()->group("Connection");
  add_text(app, "-d,--dbname", connection.dbname, "NAME", "Database, connection string or URI");
  add_text(app, "-h,--host", connection.host, "HOST", "Server's host or socket folder");
  add_text(app, "-p,--port", connection.port, "PORT", "Server's port");
  add_text(app, "-U,--username", connection.user, "NAME", "Role to connect as");
  CLI::Option* never = app.add_flag("-w,--no-password", connection.no_password, "Never ask for a password");
  app.add_flag("-W,--password", connection.password, "Ask for a password before connecting")->excludes(never);
  app.option_defaults()->group("Options");
}

CLI::Option* add_choice(CLI::App& app, const std::string& name, std::string& value, const Names& choices,
                        const std::string& help) {
  return app.add_option(name, value, help)
      ->type_name(join(choices, "|"))
      ->transform(CLI::IsMember(choices, CLI::ignore_case).description(""));
}

// It may be repeated, for all columns or for one.
void add_column_choice(CLI::App& app, const std::string& name, Names& values, const Names& choices,
                       const std::string& help) {
  const auto check = [=](std::string& text) {
    const std::size_t start = text.rfind('=') + 1;
    text = text.substr(0, start) + lower_case(text.substr(start));
    return std::ranges::count(choices, text.substr(start)) > 0 ? "" : "choose one of " + join(choices);
  };
  app.add_option(name, values, help)
      ->type_name("[COLUMN=]" + join(choices, "|"))
      ->allow_extra_args(false)
      ->transform(CLI::Validator(check, ""));
}

// CLI11 would take -1 for a huge count, and 010 for 8.
void add_count(CLI::App& app, const std::string& name, std::int64_t limit,
               const std::function<void(std::int64_t)>& store, const std::string& help) {
  const auto read = [=](const std::string& text) {
    const std::int64_t count = to_integer(trimmed(text)).value_or(-1);
    if (count < 0 || count > limit) throw UsageError(name + " takes a whole number from 0 to " + std::to_string(limit));
    store(count);
  };
  app.add_option_function<std::string>(name, read, help)->type_name("N");
}

void add_date_order(CLI::App& app, Options& options) {
  add_choice(app, "--date-order", options.date_order, {"dmy", "mdy", "ymd"}, "How to read a date such as 01/02/03");
}

char read_delimiter(const std::string& text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "\\001") return kHiveDelimiter;
  if (text.size() != 1 || text.find_first_of("\"\\\r\n") == 0 || static_cast<unsigned char>(text[0]) > '~') {
    throw UsageError("--delimiter takes one ASCII character other than a quote or a backslash, tab or \\001");
  }
  return text[0];
}

constexpr std::int64_t kMaxSkip = 10000;
constexpr std::int64_t kMaxCount = std::numeric_limits<std::int64_t>::max();

void add_file_layout(CLI::App& app, Options& options) {
  InputOptions& input = options.input;
  app.add_flag("--no-progress", options.output.no_progress, "Print no progress bar or lines");
  app.option_defaults()->group("Reading the file");
  CLI::Option* format =
      add_choice(app, "--format", input.format, format_names(), "Default: by the extension, else csv");
  app.add_flag("--hive", input.hive, "The same as --format hive")->excludes(format);
  add_text(app, "--encoding", input.encoding, "NAME", "Such as WINDOWS-1252, GB18030 or UTF-16 (default: UTF-8)");
  app.add_option_function<std::string>(
         "--delimiter", [&input](const std::string& text) { input.delimiter = read_delimiter(text); },
         "One character, tab or \\001 (default: found in the file)")
      ->type_name("CHAR");
  add_count(
      app, "--skip", kMaxSkip, [&input](std::int64_t count) { input.skip = count; }, "Leave out the first lines");
  add_count(
      app, "--skip-footer", kMaxSkip, [&input](std::int64_t count) { input.skip_footer = count; },
      "Leave out the last lines");
  app.add_flag("--pad", input.pad, "Fill short rows up with NULL");
  add_text(app, "--columns", input.columns, "COLUMNS", "The file has only rows, with these columns");
  app.add_flag("--no-escapes", input.no_escapes, "Backslashes in Hive's text are plain text");
  app.add_flag("--keep-spaces", input.keep_spaces, "Keep the spaces around fields without quotes");
  app.add_option("--null", input.nulls, "Read this text as NULL too; may be repeated")
      ->type_name("TEXT")
      ->allow_extra_args(false);
}

// For the commands that store the file's rows.
void add_file_values(CLI::App& app, Options& options) {
  InputOptions& input = options.input;
  add_file_layout(app, options);
  app.add_flag("--no-header", input.no_header, "The file has only rows, with the columns in the table's order");
  add_count(
      app, "--expect-rows", kMaxCount, [&input](std::int64_t count) { input.expect_rows = count; },
      "Refuse a file with another number of rows");
  add_date_order(app, options);
  add_choice(app, "--decimal-mark", input.decimal_mark, {".", ","}, "A point or a comma, for numbers such as 1,234")
      ->type_name("MARK");
}

void add_control_columns(CLI::App& app, MergeOptions& merge) {
  add_text(app, "--date-column", merge.date_column, "COLUMN", "Holds each row's own date");
  add_text(app, "--deleted-column", merge.deleted_column, "COLUMN", "True, or a time, closes the row's key");
  add_text(app, "--sequence-column", merge.sequence_column, "COLUMNS", "Of a key's rows on one date, the highest wins");
}

CLI::Option* add_files(CLI::App& app, Options& options, const std::string& help) {
  return app.add_option("FILE", options.files, help)->type_name("")->required();
}

void add_dry_run(CLI::App& app, Options& options) {
  app.add_flag("--dry-run", options.dry_run, "Print the counts and change nothing");
}

// Returns --key.
CLI::Option* add_new_table(CLI::App& app, Options& options) {
  CLI::Option* key =
      add_text(app, "--key", options.key_columns, "COLUMNS", "Columns that identify a row, with commas between");
  app.add_flag("--types", options.types, "The file's own types, or the narrowest that lose nothing (default: text)");
  NamedArguments& track = options.track;
  add_text(app, "--ignore", track["ignore"], "COLUMNS", "Open no version; the current one gets the newest value");
  add_text(app, "--overwrite", track["overwrite"], "COLUMNS", "Open no version; all get the newest value");
  add_text(app, "--sequence", track["sequence"], "COLUMNS", "Stored, and of a key's rows on one date the highest wins");
  add_text(app, "--start-column", track["start_column"], "NAME", "Default: start_date");
  add_text(app, "--end-column", track["end_column"], "NAME", "Default: end_date");
  add_text(app, "--current-column", track["current_column"], "NAME", "Add a flag for the current version");
  add_choice(app, "--grain", track["grain"], {"date", "timestamptz", "timestamp"},
             "date (default), timestamptz or timestamp")
      ->type_name("TYPE");
  add_choice(app, "--bounds", track["bounds"], {"[]", "[)"}, "[] (default for dates) or [)")->type_name("BOUNDS");
  add_text(app, "--open-end", track["open_end"], "VALUE", "A far date (default: 9999-12-31), infinity or null");
  add_text(app, "--time-zone", track["time_zone"], "ZONE", "Where its clock is read (default: the connection's)");
  add_text(app, "--max-deleted", track["max_deleted"], "SHARE", "Of the keys, in one snapshot (default: 0.2)")
      ->check(CLI::Range(0.0, 1.0).description(""));
  app.add_flag_callback(
      "--audit", [&value = track["audit"]] { value = "true"; }, "Record who opened and closed each version");
  app.add_flag_callback(
      "--journal", [&value = track["journal"]] { value = "true"; }, "Insist on a journal, which is the default");
  app.add_flag_callback(
         "--no-journal", [&value = track["journal"]] { value = "false"; },
         "Keep no journal, so that no load can be undone")
      ->excludes("--journal");
  add_text(app, "--horizon", track["horizon"], "INTERVAL", "How far ahead a write may be dated, such as '1 year'");
  app.add_flag_callback(
      "--protect", [&value = track["protect"]] { value = "true"; }, "Make DROP TABLE fail");
  return key;
}

constexpr const char* kCompleteUntil = "The time that counts as a snapshot, or -infinity for none";

void add_init(CLI::App& app, Options& options) {
  add_files(app, options, "A file, a folder, or - for standard input")->expected(1)->allow_extra_args(false);
  add_new_table(app, options)->required();
  add_text(app, "--complete-until", options.track["complete_until"], "DATE", kCompleteUntil);
  add_file_layout(app, options);
  app.option_defaults()->group("Columns that only steer the loads, and stay out of the table");
  add_control_columns(app, options.merge);
}

void add_load(CLI::App& app, Options& options) {
  MergeOptions& merge = options.merge;
  add_files(app, options, "Files, folders, or - for standard input");
  add_text(app, "--date", options.date, "DATE", "Default: the date in the file's name, else yesterday");
  app.add_flag("--snapshot", merge.snapshot, "Close the keys that the file lacks");
  add_dry_run(app, options);
  app.add_flag("--force", options.force, "Accept an empty file, or a snapshot that closes many keys");
  add_control_columns(app, merge);
  add_text(app, "--end-column", merge.end_column, "COLUMN", "Holds each row's own end, in the table's bounds")
      ->needs("--date-column");
  app.add_option("--deleted-values", merge.deleted_values, "What that column holds for a deletion, with commas between")
      ->type_name("VALUES")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(not_empty)
      ->needs("--deleted-column");
  add_text(app, "--extracted-at", merge.extracted_at, "DATE", "When the file's rows were read from their source")
      ->needs("--date-column")
      ->excludes("--date");
  add_text(app, "--missing-at", merge.missing_at, "DATE", "The file has every key; close the others on this date")
      ->needs("--date-column")
      ->excludes("--date");
  add_text(app, "--scope", merge.scope, "COLUMNS", "The snapshot covers only the file's values of these key columns")
      ->needs("--snapshot");
  app.add_flag("--partial", merge.partial, "Columns that the file lacks keep their values");
  app.add_flag("--ignore-nulls", merge.ignore_nulls, "Empty fields keep their values");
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
}

void add_import(CLI::App& app, Options& options) {
  MergeOptions& merge = options.merge;
  add_files(app, options, "Files, folders, or - for standard input");
  add_dry_run(app, options);
  app.add_flag("--force", options.force, "Accept an empty file, or ends that seem a day early");
  add_text(app, "--deleted-column", merge.deleted_column, "COLUMN", "True makes the version a gap");
  add_text(app, "--complete-until", options.complete_until, "DATE", kCompleteUntil);
  add_choice(app, "--extra-columns", merge.extra_columns, {"refuse", "skip"},
             "Columns that the table lacks (default: refuse)");
  add_choice(app, "--missing-columns", merge.missing_columns, {"refuse", "null"},
             "Columns that the file lacks (default: refuse)");
  app.option_defaults()->group("The table, if it is new");
  add_new_table(app, options);
  app.option_defaults()->group("Options");
  add_file_values(app, options);
}

void add_copy(CLI::App& app, Options& options) {
  app.add_option("--from", options.copy.sources, "Database, connection string or URI; may be repeated")
      ->type_name("CONNINFO")
      ->allow_extra_args(false)
      ->check(not_empty)
      ->required();
  app.add_option("--from-table", options.copy.tables, "The table's name there; once, or once for each --from")
      ->type_name("NAME")
      ->allow_extra_args(false)
      ->check(not_empty);
}

void add_date(CLI::App& app, Options& options, const std::string& help) {
  add_text(app, "DATE", options.date, "", help)->required();
  add_date_order(app, options);
}

void add_question(CLI::App& app, Options& options) {
  add_dry_run(app, options);
  app.add_flag("-y,--yes", options.yes, "Do not ask");
}

void add_rollback(CLI::App& app, Options& options) {
  add_date(app, options, "The last date to keep");
  add_question(app, options);
  app.add_flag("--force", options.force, "Even if it empties the table");
}

void add_key(CLI::App& app, Options& options, const std::string& help) {
  CLI::Option* values = app.add_option("KEY", options.key_values, help)->type_name("");
  add_text(app, "--key", options.key_json, "JSON", R"(The key as in SQL: '{"id": 7}')")->excludes(values);
}

constexpr const char* kKeyOrAll = "A value for each key column (default: all keys)";

void add_retract(CLI::App& app, Options& options) {
  add_date(app, options, "The date to forget");
  add_key(app, options, kKeyOrAll);
  add_question(app, options);
}

void add_undo(CLI::App& app, Options& options) {
  add_text(app, "LOAD", options.load_id, "", "Its number, as zipper journal shows it")
      ->required()
      ->check([](const std::string& text) { return to_integer(text) ? "" : "it is no number"; });
  add_question(app, options);
}

void add_restore(CLI::App& app, Options& options) {
  RestoreOptions& restore = options.restore;
  add_text(app, "DATE", options.date, "", "A date or a timestamp");
  add_date_order(app, options);
  add_key(app, options, kKeyOrAll);
  add_text(app, "--columns", restore.columns, "COLUMNS", "Only these, with commas between");
  app.add_flag("--related", restore.related, "Also the rows that referred to the key's row");
  app.add_flag("--all", restore.all,
               "All followed tables together. Give the DATE first, and then any tables to keep to")
      ->excludes("--key", "--columns", "--related");
  add_question(app, options);
  app.add_flag("--force", options.force, "Even if it cascades into a table without a history");
}

void add_revert(CLI::App& app, Options& options) {
  add_text(app, "AT", options.transaction, "", "Its time, as zipper transactions shows it")->required();
  add_question(app, options);
  app.add_flag("--force", options.force, "Even over later changes, or into a table without a history");
}

void add_transactions(CLI::App& app, Options& options) {
  CLI::Option* from = add_text(app, "FROM", options.date, "", "A date or a timestamp (default: yesterday)");
  add_text(app, "TO", options.to_date, "", "A later one (default: now)");
  add_text(app, "--at", options.transaction, "AT", "Show what the transaction of this time changed")->excludes(from);
  add_date_order(app, options);
}

void add_correct(CLI::App& app, Options& options) {
  CorrectOptions& correct = options.correct;
  add_key(app, options, "A value for each key column");
  add_text(app, "--from", options.date, "DATE", "The start of the period")->required();
  add_text(app, "--to", options.to_date, "DATE", "Its end, in the table's bounds (default: for ever)");
  app.add_option("--set", correct.assignments, "Give a column this value; may be repeated")
      ->type_name("COLUMN=VALUE")
      ->allow_extra_args(false);
  app.add_option("--set-null", correct.nulls, "Make a column NULL; may be repeated")
      ->type_name("COLUMN")
      ->allow_extra_args(false);
  add_text(app, "--changes", correct.changes, "JSON", R"(The values as in SQL: '{"price": 5}')")
      ->excludes("--set", "--set-null");
  app.add_flag("--delete", correct.deletes, "Remove the key for that period")
      ->excludes("--set", "--set-null", "--changes");
  add_date_order(app, options);
  add_question(app, options);
}

void add_spreadsheet(CLI::App& app, Options& options) {
  app.add_flag("--spreadsheet", options.output.spreadsheet, "Keep cells that look like formulas as text");
}

void add_export(CLI::App& app, Options& options) {
  add_spreadsheet(app, options);
  app.add_flag("--hive", options.output.hive, "Write Hive's text instead of CSV")->excludes("--spreadsheet");
}

void add_asof(CLI::App& app, Options& options) {
  add_date(app, options, "A date or a timestamp");
  add_export(app, options);
}

void add_span(CLI::App& app, Options& options) {
  add_text(app, "FROM", options.date, "", "A date or a timestamp")->required();
  add_text(app, "TO", options.to_date, "", "A later one")->required();
  add_date_order(app, options);
  add_spreadsheet(app, options);
}

void add_counts(CLI::App& app, Options& options) {
  add_span(app, options);
  add_text(app, "--step", options.step, "INTERVAL", "Such as '1 month' (default: 1 day)");
}

void add_history(CLI::App& app, Options& options) {
  app.add_option("KEY", options.key_values, "A value for each key column")->type_name("")->required();
}

CLI::Option* add_list(CLI::App& app, const std::string& name, Names& values, const std::string& type,
                      const std::string& help) {
  return app.add_option(name, values, help + "; may be repeated")
      ->type_name(type)
      ->allow_extra_args(false)
      ->check(not_empty);
}

void add_new_streamed_tables(CLI::App& app, StreamOptions& stream) {
  add_list(app, "--key", stream.keys, "TABLE=COLUMNS", "A unique key of the table (default: its primary key)");
  add_list(app, "--exclude", stream.excluded, "TABLE.COLUMN", "Keep this column out of the history");
  add_list(app, "--ignore", stream.ignored, "TABLE.COLUMN", "A change of this column opens no version");
  app.add_flag("--print-sql", stream.print_sql, "Print what the tables' owner must run, and change nothing");
}

void add_stream_init(CLI::App& app, Options& options) {
  StreamOptions& stream = options.stream;
  add_text(app, "--source", stream.source, "CONNINFO", "Database, connection string or URI")->required();
  add_list(app, "--table", stream.tables, "TABLE", "A table of the source")->allow_extra_args();
  add_text(app, "--schema", stream.schema, "SCHEMA", "All tables of this schema that have a key")->excludes("--table");
  add_text(app, "--into", stream.into, "SCHEMA", "Where the histories go (default: the stream's name)");
  app.add_flag("--audit", stream.audit, "Record the actor and the note that a transaction sends");
  add_new_streamed_tables(app, stream);
}

void add_stream_run(CLI::App& app, Options& options) {
  app.add_flag("--once", options.stream.once, "End with what has been committed by now");
  add_choice(app, "--on-gap", options.stream.on_gap, {"stop", "resync"}, "If the slot is lost (default: stop)");
}

void add_stream_status(CLI::App& app, Options& options) {
  add_text(app, "--max-lag", options.stream.max_lag, "INTERVAL", "Exit with 1 if it is further behind");
}

void add_stream_verify(CLI::App& app, Options& options) {
  app.add_option("TABLE", options.stream.tables, "Tables of the source (default: all)")
      ->type_name("")
      ->check(not_empty);
}

void add_stream_resync(CLI::App& app, Options& options) {
  add_stream_verify(app, options);
  add_new_streamed_tables(app, options.stream);
}

void add_stream_drop(CLI::App& app, Options& options) {
  app.add_flag("--force", options.force, "Even if the source cannot be reached");
}

struct Subcommand {
  const char* name;
  Command command;
  void (*add_options)(CLI::App&, Options&);
  const char* summary;
  const char* examples;
};

constexpr auto kSubcommands = std::to_array<Subcommand>({
    {"init", run_init, add_init, "Make and track a table with a file's columns",
     "zipper init users users.csv --key userid\n  zipper init stock stock.csv --key 'shop, item' --ignore exported_at"},
    {"load", run_load, add_load, "Merge files into a table's history, each in one transaction",
     "zipper load users users_*.csv --snapshot\n  zipper load users changes.csv --date-column dt\n"
     "  zipper load users warehouse/users --snapshot\n  zipper load users events.jsonl.gz --format debezium"},
    {"import", run_import, add_import, "Store a history that has its own start and end columns",
     "zipper import users history.csv --key userid\n  zipper import users warehouse/userhis --format hive"},
    {"copy", run_copy, add_copy, "Copy a tracked table with its records, or gather its shards, from other databases",
     "zipper copy users --from 'host=old dbname=shop'\n  zipper copy users --from shard0 --from shard1"},
    {"rollback", run_rollback, add_rollback, "Forget everything after a date",
     "zipper rollback users 2020-06-20 --dry-run\n  zipper rollback users 2020-06-20 --yes"},
    {"retract", run_retract, add_retract, "Forget what was loaded for one date",
     "zipper retract users 2020-06-21 --dry-run\n  zipper retract users 2020-06-21 002"},
    {"undo", run_undo, add_undo, "Take one load out of a table that has a journal", "zipper undo users 17"},
    {"restore", run_restore, add_restore, "Make one key, or all, what it was on a date, as a new write",
     "zipper restore users 2020-06-20 002\n  zipper restore users 2020-06-20 --dry-run\n"
     "  zipper restore --all '2020-06-20 10:32'"},
    {"revert", run_revert, add_revert, "Take one transaction back in all followed tables, as a new write",
     "zipper revert '2020-06-20 10:32:07.481516+00'"},
    {"correct", run_correct, add_correct, "Change or remove one key for a period, and leave the rest",
     "zipper correct users 002 --from 2020-06-21 --to 2020-06-25 --set city=Wuhan\n"
     "  zipper correct users 002 --from 2020-07-01 --delete"},
    {"asof", run_asof, add_asof, "Write the rows in force on a date as CSV",
     "zipper asof users 2020-06-20 > users.csv"},
    {"export", run_export, add_export, "Write every version, as CSV or as Hive's text",
     "zipper export users --spreadsheet > history.csv\n  zipper export users --hive > 000000_0"},
    {"diff", run_diff, add_span, "Write the keys that differ between two dates",
     "zipper diff users 2020-06-20 2020-06-30"},
    {"changes", run_changes, add_span, "Write every change after one date and through another",
     "zipper changes users 2020-06-20 today --json"},
    {"history", run_history, add_history, "Show one key's versions, with changed values marked *",
     "zipper history users 002\n  zipper history stock berlin 1042"},
    {"counts", run_counts, add_counts, "Count the keys in force and the changes for each day, with a chart",
     "zipper counts users 2020-06-01 today\n  zipper counts users 2020-01-01 2020-12-01 --step '1 month' > months.csv"},
    {"check", run_check, nullptr, "Look for overlapping, inverted and wrongly flagged versions", "zipper check users"},
    {"status", run_status, nullptr, "Show counts, dates and missing days", "zipper status\n  zipper status users"},
    {"loads", run_loads, nullptr, "Show the loads, rollbacks and other bulk operations", "zipper loads users"},
    {"rejects", run_rejects, add_spreadsheet, "Write the rows that --max-rejected set aside",
     "zipper rejects users > bad.csv"},
    {"journal", run_journal, nullptr, "Show the journal's loads, which undo takes", "zipper journal users"},
    {"transactions", run_transactions, add_transactions, "Show the transactions that changed followed tables",
     "zipper transactions '2020-06-20 10:00'\n  zipper transactions --at '2020-06-20 10:32:07.481516+00'"},
});

constexpr auto kStreamCommands = std::to_array<Subcommand>({
    {"init", run_stream_init, add_stream_init, "Make a publication and a slot on the source, and copy its tables",
     "zipper stream init shop --source 'host=db dbname=shop user=zipper' --schema public\n"
     "  zipper stream init shop --source service=shop --table users orders --exclude users.password --audit"},
    {"run", run_stream_run, add_stream_run, "Write the source's changes to the histories",
     "zipper stream run shop\n  zipper stream run shop --once --on-gap resync"},
    {"status", run_stream_status, add_stream_status, "Show the lag, the log that the source keeps, and the gaps",
     "zipper stream status shop --max-lag '5 minutes'"},
    {"verify", run_stream_verify, add_stream_verify, "Count the rows in which source and history differ",
     "zipper stream verify shop\n  zipper stream verify shop users"},
    {"resync", run_stream_resync, add_stream_resync, "Copy tables again, or take in new ones",
     "zipper stream resync shop users\n  zipper stream resync shop coupons --ignore coupons.seen_at"},
    {"drop", run_stream_drop, add_stream_drop, "Drop the slot and the publication; the histories stay",
     "zipper stream drop shop"},
});

// A connection string that lacks its quotes is named among the arguments that were not expected.
std::string without_passwords(const std::string& message) {
  const bool may_hold_one = message.find("password") < message.rfind('=') && message.find('=') != std::string::npos;
  if (!may_hold_one && message.find("://") == std::string::npos) return message;
  return "an argument that seems to be a connection string, or a part of one, was not expected";
}

std::string version(bool json) {
  if (json) return JsonLine().text("version", ZIPPER_VERSION).list("formats", available_formats()).written();
  return "zipper " ZIPPER_VERSION "\nformats: " + join(available_formats()) + "\ncompression: gzip, zstd, bzip2, xz";
}

}  // namespace

Command parse_arguments(int argc, const char* const* argv, Options& options) {
  // A mistake in the other arguments is reported as JSON too.
  const std::span words(argv, std::find(argv, argv + argc, std::string_view("--")));
  options.output.json = std::ranges::count(words, std::string_view("--json")) > 0;
  const auto add_json = [](CLI::App& to) {
    to.add_flag("--json")
        ->description("Print the result, or the error, as one JSON object a line")
        ->disable_flag_override();
  };

  CLI::App app("Keeps the history of a PostgreSQL table from daily files.", "zipper");
  app.set_help_flag("--help", "Print this help");
  app.set_version_flag("-V,--version", version(options.output.json), "Print the version and the formats");
  add_json(app);
  app.require_subcommand(0, 1);
  app.get_formatter()->label("REQUIRED", "(required)");
  add_connection(app, options.connection);

  Command command = nullptr;
  const auto add_command = [&](CLI::App& to, const Subcommand& each,
                               const std::function<void(CLI::App&)>& add_subject) {
    CLI::App& subcommand = *to.add_subcommand(each.name, each.summary);
    subcommand.callback([&command, &each] { command = each.command; });
    subcommand.footer(std::string("Examples:\n  ") + each.examples);
    add_subject(subcommand);
    add_json(subcommand);
    if (each.add_options != nullptr) each.add_options(subcommand, options);
    add_connection(subcommand, options.connection);
  };
  for (const Subcommand& each : kSubcommands) {
    add_command(app, each, [&](CLI::App& subcommand) {
      if (each.command == run_transactions || each.command == run_revert) return;
      add_text(subcommand, "TABLE", options.table, "", "In SQL's spelling, such as sales.users")
          ->required(each.command != run_status);
    });
  }
  CLI::App& stream = *app.add_subcommand("stream", "Keep the history of another database, by logical replication");
  stream.require_subcommand(1);
  stream.footer(
      "Examples:\n  zipper stream init shop --source 'host=db dbname=shop' --schema public\n  zipper stream run shop");
  add_json(stream);
  add_connection(stream, options.connection);
  for (const Subcommand& each : kStreamCommands) {
    add_command(stream, each, [&](CLI::App& subcommand) {
      add_text(subcommand, "NAME", options.stream.name, "", "The stream's name")->required();
    });
  }
  app.footer(kExamples);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    std::string name;
    for (const CLI::App* given = &app; !given->get_subcommands().empty(); name += given->get_name() + " ") {
      given = given->get_subcommands().front();
    }
    throw UsageError(without_passwords(error.what()) + "\nTry: zipper " + name + "--help");
  }
  if (command == nullptr) throw UsageError("a command is needed\nTry: zipper --help");
  const OutputOptions& output = options.output;
  if (output.json && (output.hive || output.spreadsheet)) throw UsageError("--json excludes --hive and --spreadsheet");
  return command;
}

}  // namespace zipper::cli
