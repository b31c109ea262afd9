// What the course's loads did to the keys in question is sorted by key, together with those keys' sightings. Each key
// then goes through the core once, and the difference is written, and journaled like that of any other load.
#include "undo/undo.h"

#include "apply/bulk.h"
#include "journal/past.h"
#include "pg/call.h"
#include "sequence/rank_store.h"
#include "undo/key_rows.h"
#include "undo/scopes.h"

namespace zipper {
namespace {

using core::Trace;
using Kind = Entry::Kind;
using Verdict = core::Replayed::Verdict;

enum Extra : std::uint8_t { kLoad, kStep, kPlace, kKind, kAt, kMayChange };

class Undo {
 public:
  Undo(const Table& table, int64 target, bool dry_run)
      : table_(table),
        target_(target),
        dry_run_(dry_run),
        bulk_(table, load_, dry_run),
        course_(plan_course(table, bulk_.snapshot, target, load_.id)),
        items_(table, table.key.all(), {INT8OID, INT8OID, INT8OID, CHAROID, INT8OID, BOOLOID}, 0),
        scopes_(table),
        thinned_(table),
        kept_(table) {}

  UndoResult run() {
    read_journal();
    read_evidence();
    scopes_.seal();
    items_.for_each_key([&](Row key) { undo_key(key); });
    items_.close();
    if (!dry_run_) {
      load_.undoes = target_;
      write_evidence();

      record_load(table_, load_);
    }
    thinned_.close();
    kept_.close();
    bulk_.close();
    return {dry_run_ ? std::nullopt : std::optional(load_.id), load_.counts.updated};
  }

 private:
  Recorder& journal() const { return *bulk_.applier.journal(); }

  // A snapshot has no step for an unchanged key. It matters to such a key only if another load wrote before it or at
  // its time, or is no longer played.
  bool may_change(const CourseLoad& load, const JournalStep& step) const {
    const CourseLoad& root = *course_.root;
    if (&load == &root) return true;
    if (!root.is_wide()) return false;
    if (!load.counts || root.kind != core::Step::Kind::kObserve || step.entries.empty()) return true;
    return !step.entries.front().is_observation() || step.entries.front().at <= root.load.reach;
  }

  void read_journal() {
    StepReader steps(table_, bulk_.snapshot);
    const CourseLoad* root = course_.root;
    steps.read(root->load.id, [&](const JournalStep& step) {
      if (is_key(step.mask)) wanted_.add(table_.key.hash(step.key));
      add_step(*root, step);
    });
    for (const CourseLoad& load : root->is_wide() ? course_.loads : std::span<const CourseLoad>()) {
      if (&load == root ||
          (load.counts && root->kind == core::Step::Kind::kObserve && load.load.first_at > root->load.reach)) {
        continue;
      }
      steps.read(load.load.id, [&](const JournalStep& step) {
        if (is_key(step.mask) && may_change(load, step)) wanted_.add(table_.key.hash(step.key));
      });
    }
    for (const CourseLoad& load : course_.loads) {
      if (&load == root) continue;
      steps.read(
          load.load.id, [&](KeyMask mask, Row key, bool& skipped) { skipped = is_key(mask) && !is_wanted(key); },
          [&](const JournalStep& step) { add_step(load, step); });
    }
    steps.close();
  }

  bool is_key(KeyMask mask) const { return mask == table_.key.all(); }
  bool is_wanted(Row key) const { return wanted_.may_hold(table_.key.hash(key)); }

  void add_step(const CourseLoad& load, const JournalStep& step) {
    ++steps_;
    const int64 place = &load - course_.loads.data();
    const bool changes = may_change(load, step);
    for (const Entry& entry : step.entries) {
      if (entry.before) add(items_.start(entry.before), place, Kind::kDelete, {}, changes);
      if (entry.after) add(items_.start(entry.after), place, Kind::kInsert, {}, changes);
      if (entry.kind == Kind::kCorrected && entry.changes != nullptr) {
        changes_[place] = in_context(context_, [&] { return make<Correction>(entry.changes->clone(table_)); });
      }
      if (entry.is_amendment() || (entry.kind == Kind::kRank && !table_.sequence.empty())) {
        const Row row = items_.start_with_key(step.key);
        if (entry.kind == Kind::kRank && entry.are_changes_lost) refuse_lost_value(table_);
        if (entry.kind == Kind::kRank && entry.changes != nullptr)
          copy_values(entry.changes->columns, entry.changes->values, row);
        add(row, place, entry.kind, entry.at, changes);
      }
      if (entry.is_observation() || entry.is_evidence()) add_time(step.mask, step.key, place, entry, changes);
    }
  }

  void add_time(KeyMask mask, Row key, int64 load, const Entry& entry, bool changes) {
    if (is_key(mask)) return add(items_.start_with_key(key), load, entry.kind, entry.at, changes);
    const Trace::Kind about = mask == kRollCallMark ? Trace::Kind::kRollCall : Trace::Kind::kSnapshot;
    scopes_.add(mask, key, {load, steps_, ++places_, entry.kind, about, {{entry.at, kNever}, kAbsent}});
  }

  void add(Row row, int64 load, Kind kind, Time at, bool changes) {
    int extra = table_.width();
    for (const Datum value : {Int64GetDatum(load), Int64GetDatum(steps_), Int64GetDatum(++places_),
                              CharGetDatum(static_cast<char>(kind)), Int64GetDatum(ticks(at)), BoolGetDatum(changes)}) {
      row.set(extra++, {value, false});
    }
    items_.add();
  }

  void read_evidence() {
    sift_evidence(table_, course_.from, kNever, [&](KeyMask mask, Time at, Row key, bool& /*removed*/) {
      if (is_key(mask) && !is_wanted(key)) return;
      add_time(mask, key, std::ssize(course_.loads), {Kind::kEvidenceAdded, at}, false);
    });
  }

  // False for a key that only passed the filter, or that left with its partition.
  bool gather(Row key, KeySteps& steps, KeyRows& rows, Vector<Row>& ranks) {
    bool changes = false;
    int64 last = 0;
    for (Row row = key; row; row = items_.next() ? items_.keep() : Row{}) {
      const Datum* extras = row.values + table_.width();
      const auto kind = static_cast<Kind>(DatumGetChar(extras[kKind]));
      changes = changes || DatumGetBool(extras[kMayChange]);
      if (kind == Kind::kRank) {
        ranks.push_back(row);
        continue;
      }
      if (kind == Kind::kInsert || kind == Kind::kDelete) last = std::max(last, DatumGetInt64(extras[kLoad]));
      const bool is_version = kind == Kind::kInsert || kind == Kind::kDelete;
      const Correction* corrected = kind == Kind::kCorrected ? changes_[DatumGetInt64(extras[kLoad])] : nullptr;
      const ValueId correction = corrected != nullptr ? rows.add_changes(*corrected) : kAbsent;
      steps.add({DatumGetInt64(extras[kLoad]), DatumGetInt64(extras[kStep]), DatumGetInt64(extras[kPlace]), kind,
                 is_version ? Trace::Kind::kVersion : Trace::Kind::kSighting,
                 is_version ? rows.add(row) : core::Version{{Time{DatumGetInt64(extras[kAt])}, kNever}, correction}});
    }
    return changes && (!course_.loads[last].load.is("detach") || bulk_.store.is_partitioned_by_end());
  }

  // They are of one load.
  void restore_ranks(Row key, std::span<Row> ranks) {
    const int extras = table_.width();
    std::ranges::sort(ranks, {}, [&](Row row) { return -DatumGetInt64(row.values[extras + kPlace]); });
    for (const Row row : ranks) {
      const Time at{DatumGetInt64(row.values[extras + kAt])};
      RankStore store(table_, key);
      const Row replaced = store.remove(at);
      if (!row.nulls[table_.sequence.front().index]) store.add({at, row});
      journal().begin_key(key);
      journal().ranked(at, replaced);
    }
  }

  void undo_key(Row key) {
    KeySteps steps(course_);
    KeyRows rows(bulk_.store);
    Vector<Row> ranks;
    if (!gather(key, steps, rows, ranks)) return;
    scopes_.cover(key, steps);
    KeyHistory history = bulk_.history(key);
    // An overwritten column's value reaches all versions.
    const Time from = table_.overwritten.empty() ? course_.from : kDawn;
    const std::span<StoredVersion> stored = history.versions_from(from);
    core::Stored now;
    for (const StoredVersion& version : stored) {
      if (version.period.end >= from) now.versions.push_back(rows.add(version.row));
    }

    const auto [verdict, step, replayed] = steps.replay(now, rows);
    if (verdict == Verdict::kUntraced) refuse_untraced(table_, key);
    if (verdict == Verdict::kDepends) {
      refuse_for_later(table_, target_, steps.load_of(step),
                       psprintf("What it did to key %s depends on the loads before it.", table_.key.describe(key)));
    }
    history.replace(
        course_.loads.size() == 1 ? rows.rows_of(replayed.versions) : rows.rows_of(replayed.versions, stored), from);
    if (!history.edits().empty()) ++load_.counts.updated;
    if (dry_run_) return;
    bulk_.applier.apply(history);
    restore_ranks(key, ranks);
    for_each_difference(now.sightings, replayed.sightings,
                        [&](Time at, int64 had, int64 has) { change_sightings(key, at, had, has); });
  }

  // Of a key's equal sightings all are removed, and those that stay are stored anew.
  void change_sightings(Row key, Time at, int64 had, int64 has) {
    const KeyMask all = table_.key.all();
    for (int64 count = std::abs(has - had); count > 0; --count) journal().evidence(all, at, key, has > had);
    if (has < had) {
      thinned_.add(all, key, at);
      thinned_times_ = {std::min(thinned_times_.start, at), std::max(thinned_times_.end, at)};
    }
    for (int64 count = has < had ? has : has - had; count > 0; --count) kept_.add(all, key, at);
  }

  void write_evidence() {
    scopes_.replay(course_, journal());
    const Period times = scopes_.has_surplus() ? Period{course_.from, kNever} : thinned_times_;
    if (times.start <= times.end) {
      sift_evidence(table_, times.start, times.end, [&](KeyMask mask, Time at, Row key, bool& removed) {
        Vector<Time> thinned;
        if (is_key(mask)) thinned_.find(key, kDawn, thinned);
        removed = is_key(mask) ? std::ranges::find(thinned, at) != thinned.end() : scopes_.take_surplus(mask, key, at);
      });
    }
    kept_.for_each([&](Time at, Row key) { bulk_.evidence.add_sighting(at, key); });
  }

  const Table& table_;
  int64 target_;
  bool dry_run_;
  Load load_{"undo"};
  Bulk bulk_;
  Course course_;
  MemoryContext context_ = CurrentMemoryContext;
  // For each load of the course that is a correction.
  const Correction** changes_ = make_array<const Correction*>(course_.loads.size());

  KeyFilter wanted_;
  RowSorter items_;
  int64 steps_ = 0;
  int64 places_ = 0;
  Scopes scopes_;

  // The sightings to remove, with their first and last time, and those to store.
  KeyTimes thinned_;
  Period thinned_times_{kNever, kDawn};
  KeyTimes kept_;
};

}  // namespace

UndoResult undo(const Table& table, int64 load, bool dry_run) { return Undo(table, load, dry_run).run(); }

}  // namespace zipper
