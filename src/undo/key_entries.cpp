#include "undo/key_entries.h"

#include "evidence/batch.h"
#include "pg/call.h"

namespace zipper {
namespace {

using core::Trace;
using Kind = Entry::Kind;

enum Extra : std::uint8_t { kLoad, kStep, kPlace, kKind, kAt, kMayChange, kColumns };

// Up to so many keys are looked up in the journal's index. That costs a batch for each key and large load, where
// reading a load through costs all its batches.
constexpr std::size_t kFewKeys = 100;

}  // namespace

KeyEntries::KeyEntries(Store& store, const UndoPlan& plan, Scopes& scopes)
    : store_(store),
      table_(store.table()),
      plan_(plan),
      scopes_(scopes),
      sorter_(table_, table_.key.all(), {INT8OID, INT8OID, INT8OID, CHAROID, INT8OID, BOOLOID, BYTEAOID}, 0) {}

void KeyEntries::read(Snapshot snapshot) {
  read_journal(snapshot);
  read_evidence();
  scopes_.seal();
}

void KeyEntries::for_each_key(Callback<Row> visit) {
  sorter_.for_each_key(visit);
  sorter_.close();
}

// A snapshot has no step for an unchanged key. It matters to such a key only if another load wrote before it or at
// its time, or is no longer played.
bool KeyEntries::may_change(const ListedLoad& load, const JournalStep& step) const {
  const ListedLoad& root = *plan_.root;
  if (&load == &root) return true;
  if (!root.is_wide()) return false;
  if (!load.counts || root.kind != core::KeyWrite::Kind::kInputs || step.entries.empty()) return true;
  return !step.entries.front().is_input() || step.entries.front().at <= root.load.reach;
}

void KeyEntries::read_journal(Snapshot snapshot) {
  StepReader steps(table_, snapshot);
  ListedLoad* root = plan_.root;
  steps.read(root->load.id, [&](const JournalStep& step) {
    if (is_key(step.mask)) want(step.key);
    add_step(*root, step);
  });
  for (const ListedLoad& load : root->is_wide() ? plan_.loads : std::span<const ListedLoad>()) {
    if (&load == root ||
        (load.counts && root->kind == core::KeyWrite::Kind::kInputs && load.load.first_at > root->load.reach)) {
      continue;
    }
    steps.read(load.load.id, [&](const JournalStep& step) {
      if (is_key(step.mask) && may_change(load, step)) wanted_.add(table_.key.hash(step.key));
    });
  }
  for (ListedLoad& load : plan_.loads) {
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

void KeyEntries::want(Row key) {
  wanted_.add(table_.key.hash(key));
  if (!has_few_keys_ || std::ranges::any_of(few_keys_, [&](Row other) { return table_.key.equal(key, other); })) return;
  has_few_keys_ = few_keys_.size() < kFewKeys;
  few_keys_.push_back(in_context(context_, [&] { return table_.clone(key); }));
}

// A wide load or an undo may have steps about scopes, and so is read through.
bool KeyEntries::is_read_by_key(const ListedLoad& load) const {
  return has_few_keys_ && &load != plan_.root && !plan_.root->is_wide() && !load.is_wide() && load.load.undoes == 0;
}

void KeyEntries::read_by_key(StepReader& steps) {
  const auto id_of = [](const ListedLoad* load) { return load->load.id; };
  Vector<ListedLoad*> loads;
  for (ListedLoad& load : plan_.loads) {
    if (is_read_by_key(load)) loads.push_back(&load);
  }
  if (loads.empty()) return;
  std::ranges::sort(loads, {}, id_of);
  for (const Row key : few_keys_) {
    steps.read_key(key, id_of(loads.front()), [&](int64 id, const JournalStep& step) {
      ListedLoad** found = std::ranges::lower_bound(loads, id, {}, id_of);
      if (found != loads.end() && id_of(*found) == id) add_step(**found, step);
    });
  }
}

void KeyEntries::add_step(ListedLoad& load, const JournalStep& step) {
  ++steps_;
  const int64 place = &load - plan_.loads.data();
  const bool changes = may_change(load, step);
  for (const Entry& entry : step.entries) {
    if (entry.is_edit()) {
      const Entry removal = entry.kind == Kind::kResize ? entry : Entry{Kind::kDelete};
      if (entry.before) add(sorter_.start(entry.before), place, removal, changes);
      if (entry.after) add(sorter_.start(entry.after), place, {Kind::kInsert}, changes);
    } else if (entry.is_evidence()) {
      add_evidence(step.mask, step.key, place, entry, changes);
    } else if (!is_key(step.mask)) {
      if (entry.is_lost() && load.counts) refuse_lost_value(table_);
      in_context(context_, [&] { load.note_source(table_, entry); });
    } else if (load.needs(table_, entry)) {
      // A correction whose changes are lost is refused only if its key is replayed.
      if (entry.is_lost() && entry.kind != Kind::kCorrected) refuse_lost_value(table_);
      add(entry.after ? sorter_.start(entry.after) : sorter_.start_with_key(step.key), place, entry, changes);
    }
  }
}

void KeyEntries::add_evidence(KeyMask mask, Row key, int64 load, const Entry& entry, bool changes) {
  if (is_key(mask)) return add(sorter_.start_with_key(key), load, entry, changes);
  const Trace::Kind about = trace_kind_of(mask);
  scopes_.add(mask, key, {load, steps_, ++places_, entry.kind, entry.at, about});
}

void KeyEntries::add(Row row, int64 load, const Entry& entry, bool changes) {
  int extra = table_.width();
  for (const Datum value :
       {Int64GetDatum(load), Int64GetDatum(steps_), Int64GetDatum(++places_),
        CharGetDatum(static_cast<char>(entry.kind)), Int64GetDatum(ticks(entry.at)), BoolGetDatum(changes)}) {
    row.set(extra++, {value, false});
  }
  if (entry.changes != nullptr) row.set(extra, not_null(entry.changes->pack_into(table_, row)));
  sorter_.add();
}

void KeyEntries::read_evidence() {
  sift_evidence(table_, plan_.from, kNever, [&](KeyMask mask, Time at, Row key, bool& /*removed*/) {
    if (is_key(mask) && !is_wanted(key)) return;
    add_evidence(mask, key, std::ssize(plan_.loads), {Kind::kEvidenceAdded, at}, false);
  });
}

bool KeyEntries::gather(Row key, KeyWrites& writes) {
  bool changes = false;
  int64 last = 0;
  for (Row row = key; row; row = sorter_.next() ? sorter_.keep() : Row{}) {
    const Datum* extras = row.values + table_.width();
    const KeyEntry entry{.load = DatumGetInt64(extras[kLoad]),
                         .step = DatumGetInt64(extras[kStep]),
                         .place = DatumGetInt64(extras[kPlace]),
                         .kind = static_cast<Kind>(DatumGetChar(extras[kKind])),
                         .at = Time{DatumGetInt64(extras[kAt])},
                         .row = row,
                         .changes = Correction::unpack(table_, row, row.get(table_.width() + kColumns))};
    changes = changes || DatumGetBool(extras[kMayChange]);
    if (Entry{entry.kind}.is_edit()) last = std::max(last, entry.load);
    writes.add(entry);
  }
  return changes && (!plan_.loads[last].load.is("detach") || store_.is_partitioned_by_end());
}

}  // namespace zipper
