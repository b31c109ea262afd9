#include "amend/one_key.h"

#include "amend/ranks_and_rejects.h"
#include "apply/superseded.h"
#include "journal/steps.h"
#include "merge/day_times.h"

namespace zipper {
namespace {

using Kind = Entry::Kind;

// What was asked for, so that an undo of an earlier load can play it again.
void journal_request(Bulk& bulk, Row key, std::initializer_list<Entry> entries) {
  Recorder* journal = bulk.applier.journal();
  if (journal == nullptr) return;
  journal->begin_key(key);
  for (const Entry& entry : entries) journal->add(entry);
}

void record_and_close(Bulk& bulk, Load& load) {
  load.id = record_load(bulk.store.table(), load);
  // To the journal, a load with a time speaks of every key.
  load.times.reset();
  bulk.close();
}

// As the users' BEFORE INSERT triggers leave it.
Row after_triggers(Bulk& bulk, Row corrected, Period period) {
  const Table& table = bulk.store.table();
  table.set_period(corrected, period);
  const Row offered = bulk.applier.writer().run_before_triggers(corrected);
  for (const Column& column : table.columns) {
    if (is_correctable(column)) corrected.set(column.index, offered.get(column.index));
  }
  return corrected;
}

// An ignored column opens no version, so it is set in the whole of each one that reaches into the period.
void set_ignored_columns(KeyHistory& history, const Correction& correction) {
  Vector<Column> ignored;
  for (const Column& column : correction.columns) {
    if (column.kind == ColumnKind::kIgnored) ignored.push_back(column);
  }
  for (core::Run& run : history.runs()) {
    if (run.period.overlaps(history.corrected())) history.take_columns(run, ignored, correction.values);
  }
}

// Tells whether there was any.
bool forget_sighting(Bulk& bulk, Row key, Time at, bool dry_run) {
  const Table& table = bulk.store.table();
  bool found = false;
  sift_evidence(table, at, at, [&](KeyMask mask, Time /*time*/, Row other, bool& removed) {
    if (mask != table.key.all() || !table.key.equal(key, other)) return;
    found = true;
    removed = !dry_run;
    if (Recorder* journal = bulk.applier.journal()) journal->evidence(mask, at, key, false);
  });
  return found;
}

}  // namespace

Corrected correct(const Table& table, Row key, const Correction* correction, Period period, bool dry_run) {
  Load load{.action = "correct", .times = std::pair{period.start, period.start}};
  Bulk bulk(table, load, dry_run);
  bulk.evidence.require_unpruned(period.start);
  KeyHistory history = bulk.history(key);
  int64& versions = correction != nullptr ? load.counts.updated : load.counts.deleted;
  history.correct(period, [&](Period part, ValueId& value) {
    const Row stored = history.row(value);
    const Row row = correction != nullptr ? correction->applied_to(table, stored) : Row{};
    if (row.values == stored.values) return;
    ++versions;
    value = row ? history.add_row(after_triggers(bulk, row, part)) : kAbsent;
  });
  if (correction != nullptr) set_ignored_columns(history, *correction);
  if (dry_run) {
    bulk.applier.preview(history);
    bulk.close();
    return {std::nullopt, versions};
  }
  journal_request(bulk, key,
                  {{.kind = Kind::kCorrected, .at = period.start, .changes = correction}, {Kind::kUntil, period.end}});
  SupersededSightings superseded(bulk);
  superseded.note(history);
  bulk.applier.apply(history);
  superseded.close();
  record_and_close(bulk, load);
  return {load.id, versions};
}

int64 retract_key(const Table& table, Row key, Time at, bool dry_run) {
  Load load{.action = "retract", .times = std::pair{at, at}};
  Bulk bulk(table, load, dry_run);
  // The versions that ended at the time of a prune are gone too, and a retract would need them.
  bulk.evidence.require_unpruned(at + -1);
  KeyHistory history = bulk.history(key);
  history.retract(at, false);
  load.counts.updated = history.edits().empty() ? 0 : 1;
  journal_request(bulk, key, {{Kind::kRetracted, at}});
  dry_run ? bulk.applier.preview(history) : bulk.applier.apply(history);
  if (!forget_sighting(bulk, key, at, dry_run) && load.counts.updated == 0) {
    ereport(NOTICE, errmsg("key %s of table \"%s\" has no observation to retract at %s", table.key.describe(key),
                           table.name, table.calendar.text(at)));
  }
  if (dry_run) {
    bulk.close();
  } else {
    forget_rank(bulk, key, at);
    forget_day_times(table, key, at);
    record_and_close(bulk, load);
  }
  return load.counts.updated;
}

}  // namespace zipper
