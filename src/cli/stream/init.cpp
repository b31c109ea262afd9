// zipper stream init and drop.

#include <iostream>

#include "cli/output/json_line.h"
#include "cli/stream/choice.h"
#include "cli/stream/commands.h"
#include "cli/stream/connections.h"
#include "cli/stream/report.h"

namespace zipper::cli {
namespace {

std::string slot_name(const std::string& stream) {
  constexpr std::size_t kLongest = 56;
  if (stream.size() > kLongest ||
      stream.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos) {
    throw UsageError("a stream's name has at most " + std::to_string(kLongest) +
                     " small letters, digits and underscores, as it names a replication slot");
  }
  return "zipper_" + stream;
}

std::string schema_name(Database& target, const std::string& spelled) {
  std::string name = target.value("SELECT parts[1] FROM parse_ident($1) parts WHERE cardinality(parts) = 1", {spelled});
  if (name.empty()) throw UsageError("--into takes the name of a schema, not " + shown(spelled));
  return name;
}

void require_free_slot(SourceServer& source, const Stream& stream) {
  if (!source.slot().exists) return;
  throw Refusal("the source already has a replication slot " + shown(stream.slot) +
                    "\nHINT:  Give the stream another name, or drop that slot if nothing reads it.",
                sqlstate::kExists);
}

void note_risks(SourceServer& source, const Stream& stream, const std::string& given) {
  if (source.value("SELECT current_setting('max_slot_wal_keep_size')") == "-1") {
    print_notes(stream.name, {"while the stream does not run, the source's log grows until its disk is full; "
                              "max_slot_wal_keep_size sets a limit"});
  }
  if (has_password(given))
    print_notes(stream.name, {"the password is not stored; give it to later commands in ~/.pgpass or PGPASSWORD"});
}

// Tells whether the publication is gone too.
bool clear_source(const Stream& stream, const std::string& conninfo, bool with_publication) {
  SourceServer source(conninfo, stream.slot);
  source.drop_slot();
  return !with_publication || source.drop_publication();
}

// A slot that nobody knows of would fill the source's disk, so the stream is forgotten only after it.
void undo_init(const Options& options, const Stream& stream, bool with_publication) {
  try {
    clear_source(stream, options.stream.source, with_publication);
    Database target(options.connection);
    forget_stream(target, stream);
    target.commit();
  } catch (const Refusal&) {
    print_notes(stream.name, {"its slot may be left on the source; \"zipper stream drop\" removes it"});
  }
}

}  // namespace

int run_stream_init(const Session& session) {
  const Options& options = session.options;
  const StreamOptions& given = options.stream;
  if (given.tables.empty() && given.schema.empty()) throw UsageError("--table or --schema is required");
  Database& target = session.database;
  Stream planned;
  planned.name = given.name;
  planned.slot = slot_name(given.name);
  planned.into = given.into.empty() ? given.name : schema_name(target, given.into);
  planned.audit = given.audit;
  planned.source = lasting_conninfo(given.source);

  SourceServer source(given.source, planned.slot);
  if (!given.print_sql) source.require_streamable();
  planned.database_id = source.database_id();
  if (!given.schema.empty()) planned.schema = source.value("SELECT $1::regnamespace", {given.schema});
  add_tables(source, planned, given);
  if (planned.tables.empty())
    throw Refusal("schema " + shown(given.schema) + " has no table that can be streamed", sqlstate::kNoTable);
  if (given.print_sql) {
    print_sql(source, planned);
    return kExitDone;
  }

  // A role that may not replicate is told so before anything is made.
  static_cast<void>(Replication(given.source));
  take_turn(target, planned.name);
  if (const std::optional<Stream> earlier = find_stream(target, planned.name)) {
    if (earlier->complete_until) throw Refusal("stream " + shown(planned.name) + " already exists", sqlstate::kExists);
    clear_source(*earlier, earlier->source == planned.source ? given.source : earlier->source, false);
    forget_stream(target, *earlier);
  }
  require_free_slot(source, planned);
  const bool makes_publication = source.publication_id().empty();
  add_stream(target, planned);
  target.commit();

  catch_stop_signals(kExitRefused);
  try {
    with_retries(kMostTries, [&] {
      Database writer(options.connection);
      prepare_target(writer);
      SourceServer reader(given.source, planned.slot);
      Stream stream = planned;
      Histories histories(writer, stream);
      print_outcomes(start_over(reader, histories, ""), false, options.output.json);
    });
  } catch (const Refusal&) {
    undo_init(options, planned, makes_publication);
    throw;
  }
  note_risks(source, planned, given.source);
  return kExitDone;
}

int run_stream_drop(const Session& session) {
  const Options& options = session.options;
  Database& target = session.database;
  take_turn(target, options.stream.name);
  Stream stream = load_stream(target, options.stream.name);
  try {
    if (!clear_source(stream, stream.source, true))
      print_notes(stream.name,
                  {"its publication is another role's, who should run: DROP PUBLICATION " + stream.slot + ";"});
  } catch (const Refusal& error) {
    if (!options.force) throw error.with_hint("With --force, the stream ends here, and its slot is left to you.");
    print_notes(stream.name,
                {"drop the slot and the publication " + stream.slot + " on the source, if they are still there"});
  }
  Histories histories(target, stream);
  open_all_gaps(histories, "its stream was dropped");
  for (const StreamedTable& table : stream.tables) histories.stop(table);
  forget_stream(target, stream);
  target.commit();
  if (options.output.json) JsonLine().text("stream", stream.name).flag("dropped", true).print();
  if (!options.output.json) std::cout << printable(stream.name) << ": dropped; its histories stay\n";
  return kExitDone;
}

}  // namespace zipper::cli
