#include "cli/arguments.h"

#include <CLI/CLI.hpp>

#include "cli/errors.h"
#include "cli/hive.h"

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
  app.add_flag("-w,--no-password", connection.no_password, "Never ask for a password");
  app.option_defaults()->group("Options");
}

void add_date_order(CLI::App& app, Options& options) {
  app.add_option("--date-order", options.date_order, "How to read a date such as 01/02/03")
      ->type_name("dmy|mdy|ymd")
      ->transform(CLI::IsMember({"dmy", "mdy", "ymd"}, CLI::ignore_case).description(""));
}

char read_delimiter(const std::string& text) {
  if (text == "tab" || text == "\\t") return '\t';
  if (text == "\\001") return kHiveDelimiter;
  if (text.size() != 1 || text.find_first_of("\"\\\r\n") == 0 || static_cast<unsigned char>(text[0]) > '~') {
    throw UsageError("--delimiter takes one ASCII character other than a quote or a backslash, tab or \\001");
  }
  return text[0];
}

void add_file_layout(CLI::App& app, InputOptions& input) {
  constexpr int kMaxSkip = 10000;
  app.option_defaults()->group("Reading the file");
  add_text(app, "--encoding", input.encoding, "NAME", "Such as WINDOWS-1252, GB18030 or UTF-16 (default: UTF-8)");
  app.add_option_function<std::string>(
         "--delimiter", [&input](const std::string& text) { input.delimiter = read_delimiter(text); },
         "One character, tab or \\001 (default: found in the file)")
      ->type_name("CHAR");
  app.add_option("--skip", input.skip, "Leave out the first lines")
      ->type_name("N")
      ->check(CLI::Range(0, kMaxSkip).description(""));
}

void add_control_columns(CLI::App& app, MergeOptions& merge) {
  add_text(app, "--date-column", merge.date_column, "COLUMN", "Holds each row's own date");
  add_text(app, "--deleted-column", merge.deleted_column, "COLUMN", "True closes the row's key");
  add_text(app, "--sequence-column", merge.sequence_column, "COLUMN", "Of a key's rows on one date, the highest wins");
}

void add_init(CLI::App& app, Options& options) {
  app.add_option("FILE", options.files, "File with a header, folder of dated files, or - for standard input")
      ->type_name("")
      ->required()
      ->expected(1)
      ->allow_extra_args(false);
  add_text(app, "--key", options.key_columns, "COLUMNS", "Columns that identify a row, with commas between")
      ->required();
  NamedArguments& track = options.track;
  add_text(app, "--ignore", track["ignore"], "COLUMNS", "Open no version; the current one gets the newest value");
  add_text(app, "--overwrite", track["overwrite"], "COLUMNS", "Open no version; all get the newest value");
  add_text(app, "--start-column", track["start_column"], "NAME", "Default: start_date");
  add_text(app, "--end-column", track["end_column"], "NAME", "Default: end_date");
  add_text(app, "--current-column", track["current_column"], "NAME", "Add a flag for the current version");
  add_text(app, "--grain", track["grain"], "TYPE", "date (default), timestamptz or timestamp")
      ->transform(CLI::IsMember({"date", "timestamptz", "timestamp"}, CLI::ignore_case).description(""));
  add_text(app, "--bounds", track["bounds"], "BOUNDS", "[] (default for dates) or [)")
      ->check(CLI::IsMember({"[]", "[)"}).description(""));
  add_text(app, "--open-end", track["open_end"], "VALUE", "A far date (default: 9999-12-31), infinity or null");
  add_text(app, "--time-zone", track["time_zone"], "ZONE", "Where its clock is read (default: the connection's)");
  add_text(app, "--max-deleted", track["max_deleted"], "SHARE", "Of the keys, in one snapshot (default: 0.2)")
      ->check(CLI::Range(0.0, 1.0).description(""));
  app.option_defaults()->group("Columns that only steer the loads, and stay out of the table");
  add_control_columns(app, options.merge);
  add_file_layout(app, options.input);
}

void add_load(CLI::App& app, Options& options) {
  MergeOptions& merge = options.merge;
  app.add_option("FILE", options.files, "Files, folders of dated files, or - for standard input")
      ->type_name("")
      ->required();
  add_text(app, "--date", options.date, "DATE", "Default: the date in the file's name, else yesterday");
  CLI::Option* snapshot = app.add_flag("--snapshot", merge.snapshot, "Close the keys that the file lacks");
  app.add_flag("--dry-run", options.dry_run, "Print the counts and change nothing");
  app.add_flag("--force", options.force, "Accept an empty file, or a snapshot that closes many keys");
  add_control_columns(app, merge);
  add_text(app, "--scope", merge.scope, "COLUMNS", "The snapshot covers only the file's values of these key columns")
      ->needs(snapshot);
  app.add_flag("--partial", merge.partial, "Columns that the file lacks keep their values");
  app.add_flag("--ignore-nulls", merge.ignore_nulls, "Empty fields keep their values");
  app.add_option("--extra-columns", merge.extra_columns, "Columns that the table lacks (default: refuse)")
      ->type_name("refuse|skip|add")
      ->check(CLI::IsMember({"refuse", "skip", "add"}).description(""));

  InputOptions& input = options.input;
  add_file_layout(app, input);
  app.add_flag("--no-header", input.no_header, "The file has only rows, with the columns in the table's order");
  add_text(app, "--columns", input.columns, "COLUMNS", "The file has only rows, with these columns");
  app.add_flag("--hive", input.hive, "The file is Hive's text, whatever its delimiter");
  app.add_flag("--no-escapes", input.no_escapes, "Backslashes in Hive's text are plain text");
  app.add_flag("--keep-spaces", input.keep_spaces, "Keep the spaces around fields without quotes");
  app.add_option("--null", input.nulls, "Read this text as NULL too; may be repeated")
      ->type_name("TEXT")
      ->allow_extra_args(false);
  add_date_order(app, options);
  app.add_option("--decimal-mark", input.decimal_mark, "A point or a comma, for numbers such as 1,234")
      ->type_name("MARK")
      ->check(CLI::IsMember({".", ","}).description(""));
}

void add_rollback(CLI::App& app, Options& options) {
  add_text(app, "DATE", options.date, "", "The last date to keep")->required();
  app.add_flag("--dry-run", options.dry_run, "Print the counts and change nothing");
  app.add_flag("-y,--yes", options.yes, "Do not ask");
  app.add_flag("--force", options.force, "Even if it empties the table");
  add_date_order(app, options);
}

void add_export(CLI::App& app, Options& options) {
  CLI::Option* hive = app.add_flag("--hive", options.output.hive, "Write Hive's text instead of CSV");
  app.add_flag("--spreadsheet", options.output.spreadsheet, "Keep cells that look like formulas as text")
      ->excludes(hive);
}

void add_asof(CLI::App& app, Options& options) {
  add_text(app, "DATE", options.date, "", "A date or a timestamp")->required();
  add_export(app, options);
  add_date_order(app, options);
}

void add_history(CLI::App& app, Options& options) {
  app.add_option("KEY", options.key_values, "A value for each key column")->type_name("")->required();
}

struct Subcommand {
  const char* name;
  Command command;
  void (*add_options)(CLI::App&, Options&);
  const char* summary;
  const char* examples;
};

constexpr std::array<Subcommand, 8> kSubcommands = {{
    {"init", run_init, add_init, "Make and track a table of text columns, named as in a file's header",
     "zipper init users users.csv --key userid\n  zipper init stock stock.csv --key 'shop, item' --ignore exported_at"},
    {"load", run_load, add_load, "Merge files into a table's history, each in one transaction",
     "zipper load users users_*.csv --snapshot\n  zipper load users changes.csv --date-column dt\n"
     "  zcat users.gz | zipper load users - --no-header --date 2020-06-21"},
    {"rollback", run_rollback, add_rollback, "Forget everything after a date",
     "zipper rollback users 2020-06-20 --dry-run\n  zipper rollback users 2020-06-20 --yes"},
    {"asof", run_asof, add_asof, "Write the rows in force on a date as CSV",
     "zipper asof users 2020-06-20 > users.csv"},
    {"export", run_export, add_export, "Write every version, as CSV or as Hive's text",
     "zipper export users --spreadsheet > history.csv\n  zipper export users --hive > 000000_0"},
    {"history", run_history, add_history, "Show one key's versions, with changed values marked *",
     "zipper history users 002\n  zipper history stock berlin 1042"},
    {"check", run_check, nullptr, "Look for overlapping, inverted and wrongly flagged versions", "zipper check users"},
    {"status", run_status, nullptr, "Show counts, dates and missing days", "zipper status\n  zipper status users"},
}};

}  // namespace

Command parse_arguments(int argc, const char* const* argv, Options& options) {
  CLI::App app("Keeps the history of a PostgreSQL table from daily files.", "zipper");
  app.set_help_flag("--help", "Print this help");
  app.set_version_flag("-V,--version", "zipper " ZIPPER_VERSION, "Print the version");
  app.require_subcommand(0, 1);
  app.get_formatter()->label("REQUIRED", "(required)");
  add_connection(app, options.connection);

  Command command = nullptr;
  for (const Subcommand& each : kSubcommands) {
    CLI::App& subcommand = *app.add_subcommand(each.name, each.summary);
    subcommand.callback([&command, &each] { command = each.command; });
    subcommand.footer(std::string("Examples:\n  ") + each.examples);
    add_text(subcommand, "TABLE", options.table, "", "In SQL's spelling, such as sales.users")
        ->required(each.command != run_status);
    if (each.add_options != nullptr) each.add_options(subcommand, options);
    add_connection(subcommand, options.connection);
  }
  app.footer(kExamples);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    const std::string name = app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
    throw UsageError(std::string(error.what()) + "\nTry: zipper " + name + "--help");
  }
  if (command == nullptr) throw UsageError("a command is needed\nTry: zipper --help");
  return command;
}

}  // namespace zipper::cli
