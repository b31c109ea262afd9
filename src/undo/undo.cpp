// What the plan's loads did to the keys in question is sorted by key, together with those keys' sightings. Each key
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

enum Extra : std::uint8_t { kLoad, kStep, kPlace, kKind, kAt, kMayChange, kColumns };

// Up to so many keys are looked up in the journal's index. That costs a batch for each key and large load, where
// reading a load through costs all its batches.
constexpr std::size_t kFewKeys = 100;

class Undo {
 public:
  Undo(const Table& table, int64 target, bool dry_run)
      : table_(table),
        target_(target),
        dry_run_(dry_run),
        bulk_(table, load_, dry_run),
        plan_(plan_undo(table, bulk_.snapshot, target, load_.id)),
        entries_(table, table.key.all(), {INT8OID, INT8OID, INT8OID, CHAROID, INT8OID, BOOLOID, BYTEAOID}, 0),
        scopes_(table),
        thinned_(table),
        kept_(table) {}

  UndoResult run() {
    read_journal();
    read_evidence();
    scopes_.seal();
    entries_.for_each_key([&](Row key) { undo_key(key); });
    entries_.close();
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
  bool may_change(const PlannedLoad& load, const JournalStep& step) const {
    const PlannedLoad& root = *plan_.root;
    if (&load == &root) return true;
    if (!root.is_wide()) return false;
    if (!load.counts || root.kind != core::KeyWrite::Kind::kInputs || step.entries.empty()) return true;
    return !step.entries.front().is_input() || step.entries.front().at <= root.load.reach;
  }

  void read_journal() {
    StepReader steps(table_, bulk_.snapshot);
    PlannedLoad* root = plan_.root;
    steps.read(root->load.id, [&](const JournalStep& step) {
      if (is_key(step.mask)) want(step.key);
      add_step(*root, step);
    });
    for (const PlannedLoad& load : root->is_wide() ? plan_.loads : std::span<const PlannedLoad>()) {
      if (&load == root ||
          (load.counts && root->kind == core::KeyWrite::Kind::kInputs && load.load.first_at > root->load.reach)) {
        continue;
      }
      steps.read(load.load.id, [&](const JournalStep& step) {
        if (is_key(step.mask) && may_change(load, step)) wanted_.add(table_.key.hash(step.key));
      });
    }
    for (PlannedLoad& load : plan_.loads) {
      if (&load == root) continue;
      if (is_read_by_key(load)) {
        if (load.load.is("merge"))
          steps.read_source(load.load.id, [&](const JournalStep& step) { add_step(load, step); });
        continue;
      }
      steps.read(
          load.load.id, [&](KeyMask mask, Row key, bool& skipped) { skipped = is_key(mask) && !is_wanted(key); },
          [&](const JournalStep& step) { add_step(load, step); });
    }
    read_by_key(steps);
    steps.close();
  }

  void want(Row key) {
    wanted_.add(table_.key.hash(key));
    if (!has_few_keys_ || std::ranges::any_of(few_keys_, [&](Row other) { return table_.key.equal(key, other); }))
      return;
    has_few_keys_ = few_keys_.size() < kFewKeys;
    few_keys_.push_back(in_context(context_, [&] { return table_.clone(key); }));
  }

  // Other loads may have steps about scopes, and are read through.
  bool is_read_by_key(const PlannedLoad& load) const {
    return has_few_keys_ && &load != plan_.root && !plan_.root->is_wide() && !load.is_wide() && load.load.undoes == 0;
  }

  void read_by_key(StepReader& steps) {
    const auto id_of = [](const PlannedLoad* load) { return load->load.id; };
    Vector<PlannedLoad*> loads;
    for (PlannedLoad& load : plan_.loads) {
      if (is_read_by_key(load)) loads.push_back(&load);
    }
    if (loads.empty()) return;
    std::ranges::sort(loads, {}, id_of);
    for (const Row key : few_keys_) {
      steps.read_key(key, id_of(loads.front()), [&](int64 id, const JournalStep& step) {
        PlannedLoad** found = std::ranges::lower_bound(loads, id, {}, id_of);
        if (found != loads.end() && id_of(*found) == id) add_step(**found, step);
      });
    }
  }

  bool is_key(KeyMask mask) const { return mask == table_.key.all(); }
  bool is_wanted(Row key) const { return wanted_.may_hold(table_.key.hash(key)); }

  void add_step(PlannedLoad& load, const JournalStep& step) {
    ++steps_;
    const int64 place = &load - plan_.loads.data();
    const bool changes = may_change(load, step);
    for (const Entry& entry : step.entries) {
      if (entry.is_edit()) {
        if (entry.before) add(entries_.start(entry.before), place, {Kind::kDelete}, changes);
        if (entry.after) add(entries_.start(entry.after), place, {Kind::kInsert}, changes);
      } else if (entry.is_evidence()) {
        add_evidence(step.mask, step.key, place, entry, changes);
      } else if (!is_key(step.mask)) {
        note_source(load, entry);
      } else if (is_needed(load, entry)) {
        // A correction whose changes are lost is refused only if its key is replayed.
        if (entry.is_lost() && entry.kind != Kind::kCorrected) refuse_lost_value(table_);
        add(entry.after ? entries_.start(entry.after) : entries_.start_with_key(step.key), place, entry, changes);
      }
    }
  }

  // A load that does not count is only wound back, which takes none of its inputs' values.
  bool is_needed(const PlannedLoad& load, const Entry& entry) const {
    if (entry.kind == Kind::kRank) return !table_.sequence.empty();
    return entry.kind != Kind::kErase && (load.counts || !entry.is_detail());
  }

  void note_source(PlannedLoad& load, const Entry& entry) const {
    if (entry.kind == Kind::kPresent) load.present = entry.at;
    if (!entry.is_one_of({Kind::kLacking, Kind::kPartial}) || entry.changes == nullptr) return;
    if (entry.is_lost() && load.counts) refuse_lost_value(table_);
    load.source_gaps = in_context(
        context_, [&] { return gaps_of_source(table_, entry.changes->columns, entry.kind == Kind::kPartial); });
  }

  void add_evidence(KeyMask mask, Row key, int64 load, const Entry& entry, bool changes) {
    if (is_key(mask)) return add(entries_.start_with_key(key), load, entry, changes);
    const Trace::Kind about = mask == kKeyListMark ? Trace::Kind::kKeyList : Trace::Kind::kSnapshot;
    scopes_.add(mask, key, {load, steps_, ++places_, entry.kind, entry.at, about});
  }

  // An entry's changes travel through the sort in the row, with a byte for each column that says whether it has one.
  void add(Row row, int64 load, const Entry& entry, bool changes) {
    int extra = table_.width();
    for (const Datum value :
         {Int64GetDatum(load), Int64GetDatum(steps_), Int64GetDatum(++places_),
          CharGetDatum(static_cast<char>(entry.kind)), Int64GetDatum(ticks(entry.at)), BoolGetDatum(changes)}) {
      row.set(extra++, {value, false});
    }
    if (entry.changes != nullptr) {
      char* columns = make_array<char>(table_.width());
      for (const Column& column : entry.changes->columns) columns[column.index] = 1;
      copy_values(entry.changes->columns, entry.changes->values, row);
      row.set(extra, not_null(PointerGetDatum(cstring_to_text_with_len(columns, table_.width()))));
    }
    entries_.add();
  }

  const Correction* changes_in(Row row) const {
    const NullableDatum packed = row.get(table_.width() + kColumns);
    if (packed.isnull) return nullptr;
    const char* columns = VARDATA_ANY(DatumGetByteaPP(packed.value));
    auto* changes = make<Correction>(Correction{{}, row});
    for (const Column& column : table_.columns) {
      if (columns[column.index] != 0) changes->columns.push_back(column);
    }
    return changes;
  }

  void read_evidence() {
    sift_evidence(table_, plan_.from, kNever, [&](KeyMask mask, Time at, Row key, bool& /*removed*/) {
      if (is_key(mask) && !is_wanted(key)) return;
      add_evidence(mask, key, std::ssize(plan_.loads), {Kind::kEvidenceAdded, at}, false);
    });
  }

  // False for a key that only passed the filter, or that left with its partition.
  bool gather(Row key, KeyWrites& writes) {
    bool changes = false;
    int64 last = 0;
    for (Row row = key; row; row = entries_.next() ? entries_.keep() : Row{}) {
      const Datum* extras = row.values + table_.width();
      const KeyEntry entry{.load = DatumGetInt64(extras[kLoad]),
                           .step = DatumGetInt64(extras[kStep]),
                           .place = DatumGetInt64(extras[kPlace]),
                           .kind = static_cast<Kind>(DatumGetChar(extras[kKind])),
                           .at = Time{DatumGetInt64(extras[kAt])},
                           .row = row,
                           .changes = changes_in(row)};
      changes = changes || DatumGetBool(extras[kMayChange]);
      if (Entry{entry.kind}.is_edit()) last = std::max(last, entry.load);
      writes.add(entry);
    }
    return changes && (!plan_.loads[last].load.is("detach") || bulk_.store.is_partitioned_by_end());
  }

  void write_ranks(Row key, std::span<const core::RankStep> had, std::span<const core::RankStep> has, KeyRows& rows) {
    const auto row_at = [&](std::span<const core::RankStep> steps, Time at) {
      const auto found = std::ranges::lower_bound(steps, at, {}, &core::RankStep::at);
      return found != steps.end() && found->at == at ? rows.values().row(core::value_of(found->rank)) : Row{};
    };
    const auto write = [&](Time at) {
      const Row before = row_at(had, at);
      const Row after = row_at(has, at);
      if (before && after && identical_values(table_.sequence, before, after)) return;
      CHECK_FOR_INTERRUPTS();
      RankStore store(table_, key);
      if (before) store.remove(at);
      if (after) store.add({at, after});
      journal().begin_key(key);
      journal().ranked(at, before);
    };
    for (const core::RankStep& step : had) write(step.at);
    for (const core::RankStep& step : has) {
      if (!row_at(had, step.at)) write(step.at);
    }
  }

  void undo_key(Row key) {
    KeyRows rows(bulk_.store, key, &kept_values_);
    KeyWrites writes(table_, plan_, rows);
    if (!gather(key, writes)) return;
    scopes_.cover(key, writes);
    KeyHistory history = bulk_.history(key);
    // An overwritten column's value reaches all versions, and any version may hold the key's highest rank.
    const Time from = table_.overwritten.empty() && table_.sequence.empty() ? plan_.from : kDawn;
    const std::span<StoredVersion> stored = history.versions_from(from);
    core::Stored now;
    for (const StoredVersion& version : stored) {
      if (version.period.end >= from) now.versions.push_back(rows.add_version(version.row));
    }
    for (const auto [at, rank] : table_.sequence.empty() ? Vector<RankStore::Step>() : RankStore(table_, key).all()) {
      now.ranks.push_back({at, core::rank_in(rows.values().add_row(rank))});
    }

    const auto [verdict, write, replayed] = writes.replay(now);
    if (verdict == Verdict::kUntraced) refuse_untraced(table_, key);
    if (verdict == Verdict::kDepends) {
      refuse_for_later(table_, target_, writes.load_of(write),
                       psprintf("What it did to key %s depends on the loads before it.", table_.key.describe(key)));
    }
    history.replace(plan_.loads.size() == 1 ? rows.rows_of(replayed.versions) : rows.rows_of(replayed.versions, stored),
                    from);
    if (!history.edits().empty()) ++load_.counts.updated;
    if (dry_run_) return;
    bulk_.applier.apply(history);
    write_ranks(key, now.ranks, replayed.ranks, rows);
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
    scopes_.replay(bulk_.store, plan_, journal());
    const Period times = scopes_.has_surplus() ? Period{plan_.from, kNever} : thinned_times_;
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
  UndoPlan plan_;
  MemoryContext context_ = CurrentMemoryContext;

  KeptValues kept_values_{table_, nullptr, target_};

  KeyFilter wanted_;
  // The keys of the root load, as long as they are few.
  Vector<Row> few_keys_;
  bool has_few_keys_ = true;
  RowSorter entries_;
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
