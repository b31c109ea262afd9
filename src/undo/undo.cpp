// What the plan's loads did to the keys in question is sorted by key, together with those keys' sightings. Each key
// then goes through the core once, and the difference is written, and journaled like that of any other load.
#include "undo/undo.h"

#include "apply/bulk.h"
#include "journal/past.h"
#include "pg/attempt.h"
#include "sequence/rank_store.h"
#include "undo/key_entries.h"

namespace zipper {
namespace {

using Verdict = core::Replayed::Verdict;

class Undo {
 public:
  Undo(const Table& table, int64 target, bool dry_run)
      : table_(table),
        target_(target),
        dry_run_(dry_run),
        bulk_(table, load_, dry_run),
        plan_(plan_undo(table, bulk_.snapshot, target, load_.id)),
        scopes_(table),
        entries_(bulk_.store, plan_, scopes_),
        thinned_(table),
        kept_(table) {}

  UndoResult run() {
    note_later_snapshots();
    // A row of an extract may start at any time before it.
    has_extracts_ = bulk_.evidence.extracts().has_any_from(plan_.from);
    if (has_extracts_) plan_.from = kDawn;
    entries_.read(bulk_.snapshot);
    earlier_loads_.expect_scopes(scopes_.masks());
    entries_.for_each_key([&](Row key) { undo_key(key); });
    if (!dry_run_) {
      load_.undoes = target_;
      write_evidence();
      record_load(table_, load_);
    }
    thinned_.close();
    kept_.close();
    bulk_.close();
    return {dry_run_ ? std::nullopt : std::optional(load_.id), load_.counts.updated, repeats_};
  }

 private:
  Recorder& journal() const { return *bulk_.applier.journal(); }

  // A snapshot that changed nothing has no step for any key, and nor has its repeat.
  void note_later_snapshots() {
    const JournalLoad& root = plan_.root->load;
    if (root.id != target_ || !root.is("merge") || !plan_.root->is_wide()) return;
    for (const ListedLoad& later : plan_.loads) {
      if (later.counts && later.load.is("merge") && later.load.reach == root.reach)
        repeats_.add({later.load.id, core::Echoes::Kind::kAgrees});
    }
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

  // A domain may have got a constraint since the journal took a value, and no write of a version checks that.
  void check_domains(const KeyHistory& history) {
    for (const Column& column : table_.columns) {
      const FormData_pg_attribute& attribute = table_.attribute(column.index);
      if (attribute.atttypid < FirstGenbkiObjectId || attribute.attgenerated != '\0' ||
          get_typtype(attribute.atttypid) != TYPTYPE_DOMAIN)
        continue;
      for (const core::Edit& edit : history.edits()) {
        if (edit.kind == core::Edit::Kind::kRemove) continue;
        const NullableDatum value = history.row_for(edit.run).get(column.index);
        domain_check(value.value, value.isnull, attribute.atttypid, &domain_caches_[column.index], context_);
      }
    }
  }

  void undo_key(Row key) {
    KeyRows rows(bulk_.store, plan_);
    KeyWrites& writes = rows.writes();
    if (!entries_.gather(key, writes)) return;
    scopes_.cover(key, writes);
    KeyHistory history = bulk_.history(key);
    rows.consult(earlier_loads_, history);
    // The values that open no version reach into earlier ones, and any version may hold the key's highest rank.
    const Time from = rows.values().has_uncompared() || !table_.sequence.empty() ? kDawn : plan_.from;
    const std::span<StoredVersion> stored = history.versions_from(from);
    writes.fill_outlines(stored);
    core::Stored now;
    for (const StoredVersion& version : stored) {
      if (version.period.end >= from) now.versions.push_back(rows.add_version(version.row));
    }
    for (const auto [at, rank] : table_.sequence.empty() ? Vector<RankStore::Step>() : RankStore(table_, key).all()) {
      now.ranks.push_back({at, core::rank_in(rows.values().add_row(rank))});
    }
    const auto add_row = [&](Row row, ValueId& id) { id = rows.values().add_row(row); };
    const Vector<SerialListings> listed =
        has_extracts_ ? read_listings(table_, key, kDawn, add_row) : Vector<SerialListings>();
    for (const core::Listings& listings : listed) now.listings.push_back(listings);
    now.pruned_before = bulk_.evidence.extracts().pruned_before();

    core::Echoes echoes{target_};
    const bool may_be_repeated = load_.counts.updated == 0 && plan_.root->load.id == target_;
    const auto [verdict, write, replayed, listings] = rows.replay(now, may_be_repeated ? &echoes : nullptr);
    for (const core::Echoes::Echo echo : echoes.found) repeats_.add(echo);
    if (verdict == Verdict::kUntraced) refuse_untraced(table_, key);
    if (verdict == Verdict::kDepends) {
      refuse_for_later(table_, target_, writes.load_of(write),
                       psprintf("What it did to key %s depends on the loads before it.", table_.key.describe(key)));
    }
    history.replace(plan_.loads.size() == 1 ? rows.rows_of(replayed.versions) : rows.rows_of(replayed.versions, stored),
                    from);
    if (!history.edits().empty()) ++load_.counts.updated;
    check_domains(history);
    if (dry_run_) return bulk_.applier.preview(history);
    bulk_.applier.apply(history);
    bulk_.applier.store_listings(key, listings, listed, rows.values());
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
        const bool is_sighting = mask == table_.key.all();
        Vector<Time> thinned;
        if (is_sighting) thinned_.find(key, kDawn, thinned);
        removed = is_sighting ? std::ranges::find(thinned, at) != thinned.end() : scopes_.take_surplus(mask, key, at);
      });
    }
    kept_.for_each([&](Time at, Row key) { bulk_.evidence.add_sighting(at, key); });
  }

  const Table& table_;
  int64 target_;
  bool dry_run_;
  bool has_extracts_ = false;
  Load load_{"undo"};
  Bulk bulk_;
  UndoPlan plan_;
  Scopes scopes_;
  KeyEntries entries_;
  Repeats repeats_;
  MemoryContext context_ = CurrentMemoryContext;
  void** domain_caches_ = make_array<void*>(table_.width());
  JournalLookup earlier_loads_{table_, bulk_.applier.writer(), nullptr, target_};

  // The sightings to remove, with their first and last time, and those to store.
  KeyTimes thinned_;
  Period thinned_times_{kNever, kDawn};
  KeyTimes kept_;
};

}  // namespace

// A dry run fires the BEFORE triggers that may change a row, so what those write is taken back.
UndoResult undo(const Table& table, int64 load, bool dry_run) {
  UndoResult result{};
  const auto run = [&] { result = Undo(table, load, dry_run).run(); };
  if (dry_run) {
    run_and_undo(run);
  } else {
    run();
  }
  return result;
}

}  // namespace zipper
