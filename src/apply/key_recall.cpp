#include "apply/key_recall.h"

#include "apply/key_history.h"
#include "core/undo.h"
#include "evidence/batch.h"
#include "journal/pending.h"
#include "journal/recorder.h"
#include "journal/steps.h"
#include "sequence/order.h"

namespace zipper {
namespace {

using core::Trace;
using Kind = Entry::Kind;

// Without a horizon, no load writes more than a day ahead. The rest allows for days and time zones.
TimestampTz earliest_commit(const Table& table, Time at) {
  if (table.has_horizon() || at == kDawn) return DT_NOBEGIN;
  const TimestampTz instant = table.calendar.to_result(at);
  return TIMESTAMP_NOT_FINITE(instant) ? DT_NOBEGIN : instant - 3 * USECS_PER_DAY;
}

}  // namespace

// The list ends at a load whose inputs are not known, or were ranked in another way.
void JournalLookup::list_loads() {
  if (context_ == nullptr) context_ = in_context(parent_, make_context);
  MemoryContextReset(context_);
  in_context(context_, [&] {
    core::Undos undos;
    if (undoing_ != 0) undos.take(PG_INT64_MAX, undoing_);
    const char* ranking = ranking_of(table_);
    Vector<ListedLoad> loads;
    LoadsBackward journal(table_, SnapshotSelf);
    for (JournalLoad load = journal.next(); !load.is(kStartAction); load = journal.next()) {
      CHECK_FOR_INTERRUPTS();
      const ListedLoad listed = listed_load(load, undos.take(load.id, load.undoes) != 0);
      if (load.committed_at < listed_since_) break;
      if (listed.counts && (load.lacks_inputs || !same_words(load.ranked_by, ranking))) break;
      loads.push_back(listed);
    }
    journal.close();
    std::ranges::reverse(loads);
    Vector<Place> by_id;
    for (const ListedLoad& each : loads) by_id.push_back({each.load.id, &each - loads.begin()});
    std::ranges::sort(by_id, {}, &Place::id);
    loads_ = loads;
    by_id_ = by_id;
    forgetting_ = places_of_forgetting(loads_);
    read_snapshots();
  });
}

void JournalLookup::read_snapshots() {
  Vector<KeyMask> scopes;
  const auto add_scope = [&](KeyMask mask) {
    const bool is_scope = names_keys(mask) && step_columns(table_, mask) != 0;
    if (is_scope && mask != table_.key.all() && std::ranges::count(scopes, mask) == 0) scopes.push_back(mask);
  };
  for (const BatchGroup group : BatchScan::groups(table_.oid, RecordKind::kEvidence)) add_scope(group.mask);
  std::ranges::for_each(expected_scopes_, add_scope);
  scopes_ = scopes;
  snapshots_ = {};
  if (loads_.empty()) return;
  Vector<KeyEntry> entries;
  StepReader steps(table_, SnapshotSelf);
  steps.allow_lost_rows();
  steps.read_scope(0, make_row(table_.width()), by_id_.front().id, [&](int64 id, const JournalStep& step) {
    if (const std::optional<int64> place = place_of(id)) in_context(context_, [&] { add_step(*place, step, entries); });
  });
  steps.close();
  snapshots_ = entries;
}

std::optional<int64> JournalLookup::place_of(int64 id) const {
  const auto found = std::ranges::lower_bound(by_id_, id, {}, &Place::id);
  return found != by_id_.end() && found->id == id ? std::optional(found->place) : std::nullopt;
}

// The entries get rows of their own.
void JournalLookup::add_step(int64 place, const JournalStep& step, Vector<KeyEntry>& entries) {
  ListedLoad& load = loads_[place];
  const bool is_key = step.mask == table_.key.all();
  const Trace::Kind scoped = trace_kind_of(step.mask);
  ++steps_;
  const auto add = [&](Kind kind, const Entry& entry, Row row) {
    entries.push_back({place, steps_, ++places_, kind, entry.at, is_key ? Trace::Kind::kSighting : scoped,
                       row ? table_.clone(row) : row,
                       entry.changes != nullptr ? make<Correction>(entry.changes->clone(table_)) : nullptr});
  };
  for (const Entry& entry : step.entries) {
    if (entry.is_edit()) {
      if (entry.before) add(entry.kind == Kind::kResize ? entry.kind : Kind::kDelete, entry, entry.before);
      if (entry.after) add(Kind::kInsert, entry, entry.after);
    } else if (!is_key && !entry.is_evidence()) {
      load.note_source(table_, entry);
    } else if (entry.is_evidence() || load.needs(table_, entry)) {
      add(entry.kind, entry, entry.after);
    }
  }
}

// False if the key has a step of a load that the list lacks. `unreadable` becomes the place of the last load that has
// lost one of its values.
bool JournalLookup::read_key(Row key, Vector<KeyEntry>& entries, int64& unreadable) {
  bool is_listed = true;
  MemoryContext context = CurrentMemoryContext;
  const auto add = [&](int64 id, const JournalStep& step) {
    const std::optional<int64> place = place_of(id);
    is_listed = is_listed && place;
    // What a prune has removed stays so.
    if (!place || loads_[*place].load.is("prune")) return;
    if (std::ranges::any_of(step.entries, &Entry::is_lost)) unreadable = std::max(unreadable, *place);
    in_context(context, [&] { add_step(*place, step, entries); });
  };
  const int64 first = by_id_.empty() ? 0 : by_id_.front().id;
  StepReader steps(table_, SnapshotSelf);
  steps.allow_lost_rows();
  steps.read_key(key, first, add);
  for (const KeyMask mask : scopes_) steps.read_scope(mask, key, first, add);
  steps.close();
  return is_listed;
}

KeyWrites& JournalLookup::read(Row key, Time from, KeyValues& values) {
  // A statement of plain writes may have observed the key itself.
  if (own_ != nullptr && own_->is_of_plain_writes()) own_->flush();
  if (const TimestampTz since = earliest_commit(table_, from); since < listed_since_) {
    listed_since_ = context_ == nullptr ? since : DT_NOBEGIN;
    list_loads();
  }
  Vector<KeyEntry> entries;
  int64 unreadable = -1;
  // Plain writes go on while this statement runs.
  if (!read_key(key, entries, unreadable) && own_ != nullptr && own_->is_of_plain_writes()) {
    entries.clear();
    unreadable = -1;
    list_loads();
    read_key(key, entries, unreadable);
  }
  const std::span<const int64> forgetting(std::ranges::upper_bound(forgetting_, unreadable), forgetting_.end());
  KeyWrites& writes = *make<KeyWrites>(table_, loads_, forgetting, values);
  writes.allow_missing_scopes();
  for (const std::span<const KeyEntry> some : {std::span<const KeyEntry>(entries), snapshots_}) {
    for (const KeyEntry& entry : some) {
      if (entry.load > unreadable) writes.add(entry);
    }
  }
  return writes;
}

const core::Recall& KeyRecall::recall(Time from) {
  if (from < recalled_from_) {
    recalled_from_ = position_ ? kDawn : from;
    writes_ = &journal_.read(history_.key(), recalled_from_, values_);
    Vector<core::Version> now;
    const std::span<const StoredVersion> stored = history_.versions_from(kDawn);
    writes_->fill_outlines(stored);
    for (const StoredVersion& version : stored) now.push_back({version.period, values_.add_row(version.row)});
    recall_ = make<core::Recall>(now, writes_->writes(), *this);
  }
  const std::optional<std::size_t> count = position_ ? writes_->count_before(*position_) : writes_->writes().size();
  if (!count) return *make<core::Recall>(std::span<const core::Version>(), std::span<const core::KeyWrite>(), *this);
  recall_->advance_to(*count);
  return *recall_;
}

int KeyRecall::compare_ranks(ValueId left, ValueId right) {
  return zipper::compare_ranks(table_, values_.row(left), values_.row(right));
}

bool KeyRecall::has_gaps(ValueId value) {
  const KeyValues::Value given = values_.value(value);
  return given.gaps != nullptr &&
         std::ranges::any_of(table_.columns, [&](const Column& column) { return given.gap(column) != Gap::kNone; });
}

bool KeyRecall::equal(ValueId left, ValueId right) {
  const auto is_equal = [&](std::span<const Column> columns) {
    return same_values(columns, values_.row(left), values_.row(right));
  };
  return is_equal(table_.compared) && is_equal(table_.ignored) && is_equal(table_.overwritten);
}

ValueId KeyRecall::refill(ValueId value, ValueId before, ValueId last, ValueId stored) {
  CHECK_FOR_INTERRUPTS();
  return values_.fill(
      value, before, [&](Row& found) { found = last != kAbsent ? values_.row(last) : Row{}; }, stored);
}

}  // namespace zipper
