// zipper stream run, resync and verify: the commands that read the slot.

#include <algorithm>

#include "cli/output/json_line.h"
#include "cli/stream/choice.h"
#include "cli/stream/commands.h"
#include "cli/stream/report.h"
#include "cli/stream/watch.h"

namespace zipper::cli {
namespace {

using namespace std::chrono_literals;

// The catalog is read this often, unless that would take more than a fiftieth of the time.
constexpr Clock::duration kBetweenLooks = 1s;
constexpr Clock::duration kLongestBetweenLooks = 60s;
constexpr int kRestsPerLook = 50;
// A mark shows that a quiet source had nothing to tell until then.
constexpr auto kBetweenMarks = 5s;

// A stream with its connections, for as long as its command has the turn.
struct Reader {
  Reader(Database& target, const std::string& name, bool is_trial = false)
      : stream(load_stream(target, name)), source(stream.source, stream.slot), histories(target, stream, is_trial) {
    require_begun(stream);
    source.require_streamable();
  }

  Stream stream;
  SourceServer source;
  Histories histories;
};

// Each try has a connection of its own, as the last may be lost or hold the locks.
void with_target(const Session& session, std::optional<int> most_tries, const std::function<void(Database&)>& work) {
  session.database.rollback();
  with_retries(most_tries, [&] {
    Database target(session.options.connection);
    prepare_target(target);
    work(target);
  });
}

int status_of(const Stream& stream) {
  return std::ranges::count_if(stream.tables, print_problem) > 0 ? kExitRefused : kExitDone;
}

// Until another command wants its turn.
void keep_reading(Reader& reader, Replay& replay, bool json) {
  Clock::time_point heard_at = Clock::now();
  do {
    const Clock::time_point began = Clock::now();
    look(reader.source, reader.histories);
    const Clock::duration rest =
        std::clamp((Clock::now() - began) * kRestsPerLook, kBetweenLooks, kLongestBetweenLooks);
    if (has_needs(reader.stream)) print_outcomes(synchronize(reader.source, reader.histories, replay), false, json);
    if (Clock::now() - heard_at >= kBetweenMarks) reader.source.mark();
    if (replay.read_for(rest)) heard_at = Clock::now();
  } while (!is_turn_wanted(reader.histories.target(), reader.stream.name));
}

// Another database may be a mistake in a connection setting, and so is not held against the histories.
void mend_loss(Reader& reader, const Options& options) {
  const std::string loss = reader.source.loss(reader.stream);
  if (loss.empty()) return;
  if (options.stream.on_gap == "resync")
    return print_outcomes(start_over(reader.source, reader.histories, loss), false, options.output.json);
  if (reader.stream.database_id == reader.source.database_id()) {
    open_all_gaps(reader.histories, loss);
    reader.histories.commit();
  }
  refuse_loss(reader.stream, loss);
}

int read_in_turn(Database& target, const Options& options) {
  Reader reader(target, options.stream.name);
  mend_loss(reader, options);
  try {
    Replay replay(reader.source, reader.histories);
    if (options.stream.once) {
      look(reader.source, reader.histories);
      replay.catch_up();
      print_outcomes(synchronize(reader.source, reader.histories, replay), false, options.output.json);
    } else {
      reader.source.mark();
      keep_reading(reader, replay, options.output.json);
    }
    replay.commit();
    replay.finish();
  } catch (const Refusal& error) {
    // The next try deals with a slot or a publication that was lost meanwhile.
    if (error.sqlstate() != sqlstate::kWrongState && error.sqlstate() != sqlstate::kNoType) throw;
    if (reader.source.loss(reader.stream).empty()) throw;
    throw Refusal(error.what(), sqlstate::kChangedMeanwhile);
  }
  return status_of(reader.stream);
}

std::vector<StreamedTable*> named_tables(Reader& reader, const Names& names) {
  std::vector<StreamedTable*> tables;
  for (StreamedTable& table : reader.stream.tables) {
    if (names.empty()) tables.push_back(&table);
  }
  for (const std::string& name : names) {
    StreamedTable* table = find_streamed(reader.source, reader.stream, name);
    if (table == nullptr)
      throw Refusal("stream " + shown(reader.stream.name) + " has no table " + shown(name), sqlstate::kNoTable);
    if (std::ranges::count(tables, table) == 0) tables.push_back(table);
  }
  return tables;
}

}  // namespace

int run_stream_run(const Session& session) {
  const Options& options = session.options;
  const std::string& name = options.stream.name;
  const bool once = options.stream.once;
  catch_stop_signals(kExitDone);
  int status = kExitDone;
  try {
    with_target(session, once ? std::optional(kMostTries) : std::nullopt, [&](Database& target) {
      become_runner(target, name);
      take_turn(target, name);
      do {
        status = read_in_turn(target, options);
        if (!once) yield_turn(target, name);
      } while (!once && find_stream(target, name));
    });
  } catch (const Stopped&) {
    return kExitDone;
  }
  if (!once) print_notes(name, {"the stream was dropped"});
  return once ? status : kExitDone;
}

int run_stream_resync(const Session& session) {
  const StreamOptions& given = session.options.stream;
  const bool json = session.options.output.json;
  catch_stop_signals(kExitRefused);
  int status = kExitDone;
  with_target(session, kMostTries, [&](Database& target) {
    if (!given.print_sql) take_turn(target, given.name);
    Reader reader(target, given.name);
    auto& [stream, source, histories] = reader;
    const std::string loss = source.loss(stream);
    if (stream.database_id != source.database_id()) forget_oids(stream);
    source.refresh(stream);
    add_tables(source, stream, given);
    const std::vector<StreamedTable*> tables = named_tables(reader, given.tables);
    for (StreamedTable* table : tables) table->wants_copy = true;
    if (given.print_sql) return print_sql(source, stream);

    if (loss.empty()) publish_wanted(source, stream);
    if (!loss.empty()) print_outcomes(start_over(source, histories, loss), false, json);
    Replay replay(source, histories);
    print_outcomes(synchronize(source, histories, replay), false, json);
    replay.commit();
    replay.finish();
    if (std::ranges::count_if(tables, [](const StreamedTable* table) { return print_problem(*table); }) > 0)
      status = kExitRefused;
  });
  return status;
}

int run_stream_verify(const Session& session) {
  const StreamOptions& given = session.options.stream;
  catch_stop_signals(kExitRefused);
  bool is_sound = true;
  with_target(session, kMostTries, [&](Database& target) {
    take_turn(target, given.name);
    Reader reader(target, given.name, true);
    if (const std::string loss = reader.source.loss(reader.stream); !loss.empty()) refuse_loss(reader.stream, loss);
    reader.source.refresh(reader.stream);
    std::vector<StreamedTable*> tables = named_tables(reader, given.tables);
    std::erase_if(tables, [&](const StreamedTable* table) {
      if (!table->live.exists() && !table->settled.exists()) return true;
      const std::optional<Fault> fault = fault_of(*table);
      if (fault) print_notes(printable(table->name), {"it cannot be compared, as " + printable(fault->reason)});
      is_sound = is_sound && !fault;
      return fault.has_value();
    });
    const Outcomes outcomes = verify(reader.source, reader.histories, tables);
    target.rollback();
    print_outcomes(outcomes, true, session.options.output.json);
    is_sound =
        is_sound && std::ranges::all_of(outcomes, [](const Outcome& each) { return each.differences.total() == 0; });
  });
  return is_sound ? kExitDone : kExitRefused;
}

}  // namespace zipper::cli
