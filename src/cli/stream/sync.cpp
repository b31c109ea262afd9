// The catalog shows the source as it is now, and the stream lags behind it. So a history changes only when the stream
// has caught up with what was seen:
//
//   source   ──┬──────────┬───────────────┬─────────┬─────────┬──────────▶
//            a check    ADD COLUMN      a check   a mark   a snapshot
//                       DEFAULT 7
//   history  ──┼─────────────────── gap ──────────────────────┼── the copy's rows, then the log again
//
// The mark dates the copy after the change that called for it.
#include "cli/stream/sync.h"

#include <algorithm>
#include <utility>

#include "cli/output/json_line.h"
#include "cli/stream/snapshot.h"
#include "cli/stream/watch.h"

namespace zipper::cli {
namespace {

using Need = Finding::Need;

void publish(SourceServer& source, const std::vector<const Definition*>& tables) {
  try {
    if (const std::string statement = source.publish_sql(tables); !statement.empty()) source.ask(statement);
  } catch (const Refusal& error) {
    if (error.sqlstate() != sqlstate::kNoRight) throw;
    throw error.with_hint("Have the tables' owner run what this command prints with --print-sql.");
  }
}

void withdraw_if_owned(SourceServer& source, Oid table) {
  const Definition definition = source.definitions({table}).front();
  if (definition.is_in_publication && definition.may_publish) source.withdraw(definition);
}

// A published table without a replica identity takes no updates, so the application comes first. Tells whether the
// publication has changed.
bool mend_publication(SourceServer& source, Histories& histories) {
  Stream& stream = histories.stream();
  bool has_changed = false;
  for (const Oid table : std::exchange(stream.forgotten, {})) withdraw_if_owned(source, table);
  for (StreamedTable& table : stream.tables) {
    const Definition& live = table.live;
    if (live.is_in_publication && live.may_publish && fault_for_writers(live)) {
      table.is_withdrawn = stream.is_edited = has_changed = true;
      histories.commit();
      source.withdraw(live);
    } else if (live.published.empty() && examine(table).need == Need::kCopy) {
      publish(source, {&live});
      has_changed = true;
    }
  }
  return has_changed;
}

void stop_table(Stream& stream, StreamedTable& table, const std::string& problem) {
  table.problem = problem;
  stream.is_edited = true;
  print_notes(printable(table.name), {"it is not streamed, as " + printable(problem)});
  if (!table.live.is_in_publication || !fault_for_writers(table.live)) return;
  print_notes(
      printable(table.name),
      {"the source refuses its updates until its owner mends that, or takes it out of publication " + stream.slot});
}

void close_table(Histories& histories, StreamedTable& table, Instant at) {
  histories.truncate(table, {at, {}, {}});
  histories.close_gap(table, at);
  table.shape.table = 0;
  settle(histories.stream(), table, {}, at);
}

Outcomes merge_copies(Histories& histories, const Snapshot& snapshot, Instant at) {
  Outcomes outcomes;
  for (const auto& [table, definition, stand_in] : snapshot.copies) {
    throw_if_stopped();
    const Verdict verdict = compare(table->settled, definition, table->shape);
    const Oid replaced = table->shape.table != definition.oid ? table->shape.table : 0;
    const bool is_new = table->history.empty();
    if (is_new) histories.start(*table, definition, stand_in);
    histories.reshape(*table, reshaped(table->shape, definition.oid, definition.columns));
    histories.target().query("SELECT set_config('zipper.note', $1, true)", {is_new ? "first copy" : "re-sync"});
    const Differences differences = histories.merge(*table, stand_in, at);
    histories.drop_stand_in(stand_in);
    outcomes.push_back({table, differences});
    if (histories.is_trial()) continue;

    const bool has_doubt = verdict.kind == Verdict::Kind::kDoubt;
    if (differences.total() > 0 || (has_doubt && table->has_misfits))
      histories.open_gap(*table, has_doubt ? verdict.reason : "a re-sync found differences");
    histories.close_gap(*table, at);
    table->wants_copy = false;
    settle(histories.stream(), *table, definition, at);
    if (replaced != 0) histories.stream().forgotten.push_back(replaced);
  }
  return outcomes;
}

// Returns the tables that need a copy. It leaves one that has changed again for the next round.
std::vector<StreamedTable*> catch_up_with_catalog(Histories& histories, Replay& replay) {
  Stream& stream = histories.stream();
  Names seen;
  for (const StreamedTable& table : stream.tables) seen.push_back(table.live.json);
  replay.catch_up();
  replay.forget_layouts();
  std::vector<StreamedTable*> to_copy;
  for (auto json = seen.begin(); StreamedTable & table : stream.tables) {
    if (*json++ != table.live.json) continue;
    const Finding finding = examine(table);
    if (table.history.empty() && finding.need != Need::kCopy)
      throw Refusal("table " + printable(table.name) + " cannot be streamed, as " + printable(finding.verdict.reason),
                    sqlstate::kWrongState);
    if (finding.need == Need::kCopy) to_copy.push_back(&table);
    if (finding.need == Need::kStop) stop_table(stream, table, finding.verdict.reason);
    if (finding.need == Need::kClosing) close_table(histories, table, replay.take_time());
    if (finding.need == Need::kColumns) {
      histories.reshape(table, reshaped(table.shape, table.live.oid, table.live.columns));
      settle(stream, table, table.live, table.checked_at);
    }
  }
  replay.commit();
  return to_copy;
}

}  // namespace

void publish_wanted(SourceServer& source, Stream& stream) {
  std::vector<const Definition*> tables;
  for (const StreamedTable& table : stream.tables) {
    if (table.wants_copy && !table.live.is_in_publication && !fault_of(table)) tables.push_back(&table.live);
  }
  publish(source, tables);
}

void open_all_gaps(Histories& histories, const std::string& reason) {
  Stream& stream = histories.stream();
  for (StreamedTable& table : stream.tables) histories.open_gap(table, reason, stream.complete_until.value_or(0) + 1);
}

// The publication comes first, as the slot sees only what was published when a change was made.
Outcomes start_over(SourceServer& source, Histories& histories, const std::string& reason) {
  Stream& stream = histories.stream();
  open_all_gaps(histories, reason);
  for (StreamedTable& table : stream.tables) table.wants_copy = true;
  if (stream.database_id != source.database_id()) forget_oids(stream);
  stream.database_id = source.database_id();
  stream.lsn.reset();
  stream.is_edited = true;
  histories.commit();

  source.drop_slot();
  source.refresh(stream);
  publish_wanted(source, stream);
  stream.publication_id = source.publication_id();
  source.refresh(stream);
  std::vector<StreamedTable*> to_copy;
  for (StreamedTable& table : stream.tables) {
    const Finding finding = examine(table);
    if (finding.need == Need::kCopy && !table.live.published.empty()) {
      to_copy.push_back(&table);
    } else if (table.history.empty()) {
      throw Refusal("table " + printable(table.name) + " cannot be streamed, as " + printable(finding.verdict.reason),
                    sqlstate::kWrongState);
    }
  }
  const Snapshot snapshot = take_snapshot(source, histories, to_copy, SlotUse::kStreams);
  const Instant at = std::max(snapshot.taken_at, stream.complete_until.value_or(0) + 1);
  Outcomes outcomes = merge_copies(histories, snapshot, at);
  stream.lsn = snapshot.lsn;
  stream.complete_until = at;
  stream.is_edited = true;
  histories.commit();
  return outcomes;
}

Outcomes synchronize(SourceServer& source, Histories& histories, Replay& replay) {
  Outcomes outcomes;
  for (look(source, histories); has_needs(histories.stream()); look(source, histories)) {
    if (const std::string loss = source.loss(histories.stream()); !loss.empty())
      throw Refusal(loss, sqlstate::kWrongState);
    if (mend_publication(source, histories)) continue;
    const std::vector<StreamedTable*> to_copy = catch_up_with_catalog(histories, replay);
    if (to_copy.empty()) continue;
    const Snapshot snapshot = take_snapshot(source, histories, to_copy, SlotUse::kTemporary);
    replay.read_before(snapshot.lsn);
    replay.forget_layouts();
    std::ranges::copy(merge_copies(histories, snapshot, replay.take_time()), std::back_inserter(outcomes));
    replay.commit();
  }
  return outcomes;
}

Outcomes verify(SourceServer& source, Histories& histories, const std::vector<StreamedTable*>& tables) {
  const Snapshot snapshot = take_snapshot(source, histories, tables, SlotUse::kTemporary);
  Replay replay(source, histories);
  replay.read_before(snapshot.lsn);
  replay.finish();
  return merge_copies(histories, snapshot, replay.take_time());
}

}  // namespace zipper::cli
