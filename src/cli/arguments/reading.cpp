// The commands that change nothing.

#include <array>

#include "cli/arguments/kinds.h"
#include "cli/arguments/subcommand.h"

namespace zipper::cli {
namespace {

void add_spreadsheet(CLI::App& app, Options& options) {
  add_flag(app, "--spreadsheet", options.output.spreadsheet, "Keep cells that look like formulas as text");
}

void add_export(CLI::App& app, Options& options) {
  OutputOptions& output = options.output;
  add_text(app, "-o,--output", output.file, "FILE", "Write this file, whole or not at all");
  add_choice(app, "--format", output.format, {"csv", "hive", "parquet"}, "Default: parquet for such a FILE, else csv");
  add_text(app, "--columns", output.columns, "COLUMNS", "Only these, in this order, with commas between");
  add_spreadsheet(app, options);
  add_setting(app, "--hive", output.format, "hive", "The same as --format hive").excludes("--format");
}

void add_asof(CLI::App& app, Options& options) {
  add_date(app, options, "A date or a timestamp");
  add_export(app, options);
}

void add_span(CLI::App& app, Options& options) {
  add_text(app, "FROM", options.date, "", "A date or a timestamp").required();
  add_text(app, "TO", options.to_date, "", "A later one").required();
  add_date_order(app, options);
  add_spreadsheet(app, options);
}

void add_counts(CLI::App& app, Options& options) {
  add_span(app, options);
  add_text(app, "--step", options.step, "INTERVAL", "Such as '1 month' (default: 1 day)");
}

void add_history(CLI::App& app, Options& options) {
  add_values(app, "KEY", options.key_values, "", "A value for each key column").many().required();
}

void add_transactions(CLI::App& app, Options& options) {
  add_text(app, "FROM", options.date, "", "A date or a timestamp (default: yesterday)");
  add_text(app, "TO", options.to_date, "", "A later one (default: now)");
  add_text(app, "--at", options.transaction, "AT", "Show what the transaction of this time changed").excludes("FROM");
  add_date_order(app, options);
}

void add_feed(CLI::App& app, Options& options) {
  add_count(
      app, "--after", kMaxCount, [&options](std::int64_t seq) { options.after = std::to_string(seq); },
      "The last seq that you have applied (default: 0, for the whole table)");
  add_spreadsheet(app, options);
}

void add_status(CLI::App& app, Options& options) {
  add_text(app, "--max-age", options.status.max_age, "INTERVAL", "Exit with 1 if the data's last date is older");
  add_choice(app, "--every", options.status.every, {"day", "weekday", "week", "month"},
             "Exit with 1 if one between the first load and the last has none");
}

constexpr auto kSubcommands = std::to_array<Subcommand>({
    {"asof", run_asof, add_asof, "Write the rows in force on a date, as CSV or Parquet",
     "zipper asof users 2020-06-20 > users.csv\n  zipper asof users today --columns userid,city --output "
     "users.parquet"},
    {"export", run_export, add_export, "Write every version, as CSV, Parquet or Hive's text",
     "zipper export users --spreadsheet > history.csv\n  zipper export users --hive > 000000_0\n"
     "  zipper export users --format parquet --output history.parquet"},
    {"diff", run_diff, add_span, "Write the keys that differ between two dates",
     "zipper diff users 2020-06-20 2020-06-30"},
    {"changes", run_changes, add_span, "Write every change after one date and through another",
     "zipper changes users 2020-06-20 today --json"},
    {"feed", run_feed, add_feed, "Write the changes to stored versions, for a copy of the table",
     "zipper feed users --after 41 --json"},
    {"history", run_history, add_history, "Show one key's versions, with changed values marked *",
     "zipper history users 002\n  zipper history stock berlin 1042"},
    {"counts", run_counts, add_counts, "Count the keys in force and the changes for each day, with a chart",
     "zipper counts users 2020-06-01 today\n  zipper counts users 2020-01-01 2020-12-01 --step '1 month' > months.csv"},
    {"check", run_check, nullptr, "Look for overlapping, inverted and wrongly flagged versions", "zipper check users"},
    {"status", run_status, add_status, "Show counts, dates and missing days",
     "zipper status\n  zipper status users --max-age '2 days' --every weekday"},
    {"loads", run_loads, nullptr, "Show the loads, rollbacks and other bulk operations", "zipper loads users"},
    {"rejects", run_rejects, add_spreadsheet, "Write the rows that --max-rejected set aside",
     "zipper rejects users > bad.csv"},
    {"journal", run_journal, nullptr, "Show the journal's loads, which undo takes", "zipper journal users"},
    {"transactions", run_transactions, add_transactions, "Show the transactions that changed followed tables",
     "zipper transactions '2020-06-20 10:00'\n  zipper transactions --at '2020-06-20 10:32:07.481516+00'"},
});

}  // namespace

std::span<const Subcommand> reading_commands() { return kSubcommands; }

}  // namespace zipper::cli
