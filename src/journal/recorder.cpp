#include "journal/recorder.h"

#include "journal/first_load.h"
#include "journal/pending.h"
#include "journal/steps.h"

namespace zipper {
namespace {

using Kind = Entry::Kind;

// Whether set_period() and the old values of the columns `apart` make `before` of `after`.
bool is_resized(const Table& table, Row before, Row after, std::span<const Column> apart) {
  const Row resized = table.copy(after);
  copy_values(apart, before, resized);
  table.set_period(resized, table.period(before));
  const bool same = std::ranges::all_of(table.columns, [&](const Column& column) {
    // The same pointer spares fetching a large value.
    const bool is_shared = !before.nulls[column.index] && !resized.nulls[column.index] &&
                           before.values[column.index] == resized.values[column.index];
    return is_shared || column.kind == ColumnKind::kDropped || column.identical(resized, before);
  });
  pfree(resized.values);
  return same;
}

// nullptr if they are the same in both rows.
const Correction* changes_of(std::span<const Column> columns, Row before, Row after) {
  if (identical_values(columns, before, after)) return nullptr;
  auto* changes = make<Correction>(Correction{{}, before});
  for (const Column& column : columns) {
    if (!column.identical(before, after)) changes->columns.push_back(column);
  }
  return changes;
}

// Nothing that ends before this time is needed to take the entry back.
Time earliest(const Table& table, const Entry& entry) {
  if (entry.is_input() || entry.is_evidence() ||
      entry.is_one_of({Kind::kCorrected, Kind::kRetracted, Kind::kRank, Kind::kListed}))
    return entry.at;
  if (!entry.is_edit()) return kNever;
  const Period one = table.period(entry.before ? entry.before : entry.after);
  const Period other = table.period(entry.after ? entry.after : entry.before);
  const bool keeps_start = entry.before && entry.after && one.start == other.start;
  return std::min({one.end, other.end, keeps_start ? kNever : std::min(one.start, other.start)});
}

PendingLoad& load_of_writes(const Table& table) {
  PendingLoad* last = last_pending(table.oid);
  if (last != nullptr && last->takes_writes && is_origins_load(table, last->load.id)) return *last;
  PendingLoad& begun = begin_pending(table, kWriteAction, new_load_id(table));
  begun.takes_writes = true;
  return begun;
}

}  // namespace

struct Recorder::Buffer {
  explicit Buffer(const Table& table) : steps(table) {}

  StepWriter steps;
  int64 part = 0;
  EditCounts edits;
  Vector<Entry> held;
};

Recorder* Recorder::open(const Table& table, Load* load) {
  return table.settings.journal ? make<Recorder>(table, load) : nullptr;
}

Recorder::Recorder(const Table& table, Load* load) : table_(table), load_(load) {
  if (load != nullptr) pending_ = &begin_pending(table, load->action, id_of(table, *load));
}

void Recorder::close() {
  flush();
  if (load_ == nullptr) return;
  JournalLoad& load = pending_->load;
  load.fills = load_->fills;
  load.undoes = load_->undoes;
  if (load.is("merge")) {
    load.dated = load_->dated;
  } else if (load_->times) {
    load.reach = load_->times->first;
    load.first_at = std::min(load.first_at, load.reach);
  }
  if (load.is("erase")) count_edits(*pending_, {.removed = load_->counts.deleted});
}

void Recorder::flush() {
  if (buffer_ == nullptr) return;
  buffer_->steps.flush(pending_->load.id, buffer_->part);
  count_edits(*pending_, std::exchange(buffer_->edits, {}));
}

void Recorder::begin(KeyMask mask, Row key) {
  Assert(!is_holding_);
  mask_ = mask;
  key_ = key;
  is_open_ = false;
}

void Recorder::open_step() {
  if (pending_ == nullptr) pending_ = &load_of_writes(table_);
  if (buffer_ == nullptr) buffer_ = in_context(context_, [&] { return make<Buffer>(table_); });
  // A statement within this one may have begun a later part, and this step must come after that.
  if (buffer_->steps.is_full() || buffer_->part != pending_->parts) flush();
  if (buffer_->steps.is_empty()) buffer_->part = ++pending_->parts;
  buffer_->steps.begin(mask_, key_);
  is_open_ = true;
}

void Recorder::write(const Entry& entry) {
  if (!is_open_) open_step();
  buffer_->steps.add(entry);
}

void Recorder::add(const Entry& entry) {
  if (is_holding_ && Pattern::takes(entry)) {
    buffer_->held.push_back(entry);
    if (entry.changes != nullptr) buffer_->held.back().changes = make<Correction>(*entry.changes);
  } else if (is_holding_ && entry.kind == Kind::kInsert && follows_pattern(table_.period(entry.after))) {
    buffer_->held.clear();
    is_holding_ = false;
  } else {
    end_plan();
    write(entry);
  }
  pending_->load.first_at = std::min(pending_->load.first_at, earliest(table_, entry));
}

// The pattern of a shard would not fit the keys of the others, once their records are gathered.
void Recorder::expect_first_load() {
  is_first_load_ =
      is_first_load_ || (table_.shard_id == 0 && !BatchScan::in_order(table_.oid, RecordKind::kStep).first());
  if (buffer_ == nullptr) buffer_ = in_context(context_, [&] { return make<Buffer>(table_); });
}

void Recorder::begin_plan(Row key) {
  begin_key(key);
  is_holding_ = is_first_load_;
}

void Recorder::end_plan() {
  if (!std::exchange(is_holding_, false)) return;
  for (const Entry& entry : buffer_->held) write(entry);
  buffer_->held.clear();
}

// A key's inserts come in the order of time, so the first is open only if it is the only one.
bool Recorder::follows_pattern(Period period) {
  if (!period.is_open()) return false;
  if (pattern_ != nullptr) return pattern_->matches(buffer_->held, period.start);
  pattern_ =
      in_context(context_, [&] { return make<Pattern>(table_, pending_->load.id, buffer_->held, period.start); });
  pattern_->store();
  return true;
}

void Recorder::begin_key(Row key) { begin(table_.key.all(), key); }

void Recorder::source(std::span<const Column> lacking, bool partial) {
  Correction set{{}, make_row(table_.width())};
  begin(0, set.values);
  for (const Column& column : lacking) set.columns.push_back(column);
  if (!lacking.empty()) add({.kind = partial ? Kind::kPartial : Kind::kLacking, .changes = &set});
  if (table_.has_horizon()) add({Kind::kPresent, table_.present()});
}

void Recorder::sighted(Time at) { add({Kind::kEvidenceAdded, at}); }

void Recorder::ranked(Time at, Row before) {
  const Correction rank{table_.sequence, before};
  add({.kind = Kind::kRank, .at = at, .changes = before ? &rank : nullptr});
}

void Recorder::edited(Row before, Row after, std::span<const Column> apart) {
  if (load_ != nullptr && pending_->load.is("erase")) return;
  if (before && after) {
    const bool resizes = is_resized(table_, before, after, apart);
    add({resizes ? Kind::kResize : Kind::kUpdate,
         {},
         before,
         after,
         resizes ? changes_of(apart, before, after) : nullptr});
    ++buffer_->edits.changed;
  } else {
    const Kind removal = load_ != nullptr && pending_->load.is("prune") ? Kind::kPrune : Kind::kDelete;
    add({before ? removal : Kind::kInsert, {}, before, after});
    ++(before ? buffer_->edits.removed : buffer_->edits.added);
  }
}

void Recorder::snapshot(KeyMask mask, Time at, Row scope) {
  begin(mask, scope);
  if (mask != table_.key.all()) pending_->load.reach = std::max(pending_->load.reach, at);
  add({Kind::kEvidenceAdded, at});
}

void Recorder::evidence(KeyMask mask, Time at, Row key, bool added) {
  begin(mask, key);
  add({added ? Kind::kEvidenceAdded : Kind::kEvidenceRemoved, at});
}

void Recorder::erased(Row key) {
  begin(key ? table_.key.all() : 0, key);
  add({Kind::kErase});
}

}  // namespace zipper
