// The commands of zipper stream.

#include <array>

#include "cli/arguments/kinds.h"
#include "cli/arguments/subcommand.h"
#include "cli/stream/commands.h"

namespace zipper::cli {
namespace {

void add_new_streamed_tables(CLI::App& app, StreamOptions& stream) {
  add_list(app, "--key", stream.keys, "TABLE=COLUMNS", "A unique key of the table (default: its primary key)");
  add_list(app, "--exclude", stream.excluded, "TABLE.COLUMN", "Keep this column out of the history");
  add_list(app, "--ignore", stream.ignored, "TABLE.COLUMN", "A change of this column opens no version");
  add_flag(app, "--print-sql", stream.print_sql, "Print what the tables' owner must run, and change nothing");
}

void add_stream_init(CLI::App& app, Options& options) {
  StreamOptions& stream = options.stream;
  add_text(app, "--source", stream.source, "CONNINFO", "Database, connection string or URI").required();
  add_list(app, "--table", stream.tables, "TABLE", "A table of the source").many();
  add_text(app, "--schema", stream.schema, "SCHEMA", "All tables of this schema that have a key").excludes("--table");
  add_text(app, "--into", stream.into, "SCHEMA", "Where the histories go (default: the stream's name)");
  add_flag(app, "--audit", stream.audit, "Record the actor and the note that a transaction sends");
  add_new_streamed_tables(app, stream);
}

void add_stream_run(CLI::App& app, Options& options) {
  add_flag(app, "--once", options.stream.once, "End with what has been committed by now");
  add_choice(app, "--on-gap", options.stream.on_gap, {"stop", "resync"}, "If the slot is lost (default: stop)");
}

void add_stream_status(CLI::App& app, Options& options) {
  add_text(app, "--max-lag", options.stream.max_lag, "INTERVAL", "Exit with 1 if it is further behind");
}

void add_stream_verify(CLI::App& app, Options& options) {
  add_values(app, "TABLE", options.stream.tables, "", "Tables of the source (default: all)").many().check(not_empty);
}

void add_stream_resync(CLI::App& app, Options& options) {
  add_stream_verify(app, options);
  add_new_streamed_tables(app, options.stream);
}

void add_stream_drop(CLI::App& app, Options& options) {
  add_flag(app, "--force", options.force, "Even if the source cannot be reached");
}

constexpr auto kSubcommands = std::to_array<Subcommand>({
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

}  // namespace

std::span<const Subcommand> stream_commands() { return kSubcommands; }

}  // namespace zipper::cli
