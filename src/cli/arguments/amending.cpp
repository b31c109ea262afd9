// The commands that change what a history holds.

#include <array>

#include "cli/arguments/kinds.h"
#include "cli/arguments/subcommand.h"

namespace zipper::cli {
namespace {

void add_question(CLI::App& app, Options& options) {
  add_dry_run(app, options);
  add_flag(app, "-y,--yes", options.yes, "Do not ask");
}

void add_rollback(CLI::App& app, Options& options) {
  add_date(app, options, "The last date to keep");
  add_question(app, options);
  add_flag(app, "--force", options.force, "Even if it empties the table");
}

void add_key(CLI::App& app, Options& options, const std::string& help) {
  add_values(app, "KEY", options.key_values, "", help).many();
  add_text(app, "--key", options.key_json, "JSON", R"(The key as in SQL: '{"id": 7}')").excludes("KEY");
}

constexpr const char* kKeyOrAll = "A value for each key column (default: all keys)";

void add_retract(CLI::App& app, Options& options) {
  add_date(app, options, "The date to forget");
  add_key(app, options, kKeyOrAll);
  add_question(app, options);
}

void add_undo(CLI::App& app, Options& options) {
  add_text(app, "LOAD", options.load_id, "", "Its number, as zipper loads or zipper journal shows it")
      .required()
      .check(
          [](const std::string& text) { return to_integer(text) ? "" : "give its number, which zipper loads shows"; });
  add_question(app, options);
}

void add_restore(CLI::App& app, Options& options) {
  RestoreOptions& restore = options.restore;
  add_text(app, "DATE", options.date, "", "A date or a timestamp");
  add_date_order(app, options);
  add_key(app, options, kKeyOrAll);
  add_text(app, "--columns", restore.columns, "COLUMNS", "Only these, with commas between");
  add_flag(app, "--related", restore.related, "Also the rows that referred to the key's row");
  add_flag(app, "--all", restore.all,
           "All followed tables together. Give the DATE first, and then any tables to keep to")
      .excludes("--key")
      .excludes("--columns")
      .excludes("--related");
  add_question(app, options);
  add_flag(app, "--force", options.force, "Even if it cascades into a table without a history");
}

void add_revert(CLI::App& app, Options& options) {
  add_text(app, "AT", options.transaction, "", "Its time, as zipper transactions shows it").required();
  add_question(app, options);
  add_flag(app, "--force", options.force, "Even over later changes, or into a table without a history");
}

void add_correct(CLI::App& app, Options& options) {
  CorrectOptions& correct = options.correct;
  add_key(app, options, "A value for each key column");
  add_text(app, "--from", options.date, "DATE", "The start of the period").required();
  add_text(app, "--to", options.to_date, "DATE", "Its end, in the table's bounds (default: for ever)");
  add_values(app, "--set", correct.assignments, "COLUMN=VALUE", "Give a column this value; may be repeated");
  add_values(app, "--set-null", correct.nulls, "COLUMN", "Make a column NULL; may be repeated");
  add_text(app, "--changes", correct.changes, "JSON", R"(The values as in SQL: '{"price": 5}')")
      .excludes("--set")
      .excludes("--set-null");
  add_flag(app, "--delete", correct.deletes, "Remove the key for that period")
      .excludes("--set")
      .excludes("--set-null")
      .excludes("--changes");
  add_date_order(app, options);
  add_question(app, options);
}

void add_prune(CLI::App& app, Options& options) {
  add_date(app, options, "The first date to keep");
  add_question(app, options);
}

void add_erase(CLI::App& app, Options& options) {
  add_key(app, options, "A value for each key column");
  add_flag(app, "--tell-feed", options.tell_feed, "Name the key in the feed, so that its readers erase it too");
  add_question(app, options);
}

constexpr auto kSubcommands = std::to_array<Subcommand>({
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
    {"prune", run_prune, add_prune, "Remove the versions that ended before a date",
     "zipper prune users 2020-01-01 --yes"},
    {"erase", run_erase, add_erase, "Remove one key from every version and from zipper's records",
     "zipper erase users 002 --yes"},
    {"compact", run_compact, add_question, "Join the neighbouring versions that are equal", "zipper compact users"},
    {"repair", run_repair, add_dry_run, "Mend the problems that check lists", "zipper repair users --dry-run"},
});

}  // namespace

std::span<const Subcommand> amending_commands() { return kSubcommands; }

}  // namespace zipper::cli
