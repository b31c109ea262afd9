#include "undo/key_writes.h"

namespace zipper {

using core::Input;
using core::KeyWrite;
using core::Trace;
using Kind = Entry::Kind;

KeyWrites::KeyWrites(const Table& table, const UndoPlan& plan, KeyRows& rows)
    : table_(table), plan_(plan), rows_(rows) {
  // A rollback or retract speaks of every key. An erase leaves no trace, so it can stand for a step without entries.
  for (const int64 load : plan.forgetting) entries_.push_back({load, 0, 0, Kind::kErase});
}

// The first entry has the input's time, and the others are its details.
core::JournaledInput KeyWrites::input_of(std::span<const KeyEntry> entries, const PlannedLoad& load) {
  core::JournaledInput result{{.at = entries.front().at, .dated = entries.front().kind != Kind::kUndated}};
  Input& input = result.input;
  KeyValues::Value value{.row = {}, .gaps = load.source_gaps};
  for (const KeyEntry& entry : entries.subspan(1)) {
    if (entry.kind == Kind::kUntil) input.until = entry.at;
    if (entry.kind == Kind::kRow) value.row = entry.row;
    if (entry.kind == Kind::kUnranked) input.ranked = false;
    if (entry.kind == Kind::kSkipped || entry.kind == Kind::kDeletion) {
      input.kind = entry.kind == Kind::kSkipped ? Input::Kind::kSkipped : Input::Kind::kDeletion;
      input.ranked = entry.changes != nullptr;
      value = {input.ranked ? entry.changes->values : Row{}};
    }
    if (entry.kind == Kind::kLeftOut && entry.changes != nullptr) {
      value.gaps = gaps_of_row(table_, entry.changes->columns, load.source_gaps);
    }
    if (entry.kind == Kind::kDefaulted && entry.changes != nullptr) {
      for (const Column& column : entry.changes->columns)
        rows_.values().note_set_by(value, column, KeyValues::SetBy::kDefault);
    }
  }
  result.is_shown = input.is_row() && !value.row;
  if (value.row || value.gaps != nullptr) input.value = rows_.values().add(value);
  return result;
}

Trace KeyWrites::trace_of(const KeyEntry& entry) {
  if (entry.kind == Kind::kInsert || entry.kind == Kind::kDelete) {
    return {Trace::Kind::kVersion, entry.kind == Kind::kInsert, rows_.add_version(entry.row)};
  }
  if (entry.kind != Kind::kRank)
    return {entry.about, entry.kind == Kind::kEvidenceAdded, {{entry.at, kNever}, kAbsent}};
  const ValueId replaced = entry.changes != nullptr ? rows_.values().add_row(entry.changes->values) : kAbsent;
  return {Trace::Kind::kRank, true, {{entry.at, kNever}, replaced}};
}

KeyWrite KeyWrites::write_of(std::span<const KeyEntry> entries) {
  const PlannedLoad& load = plan_.loads[entries.front().load];
  KeyWrite write{.kind = load.kind,
                 .counts = load.counts,
                 .traces = {},
                 .unlisted_gaps =
                     load.source_gaps != nullptr ? rows_.values().add({.row = {}, .gaps = load.source_gaps}) : kAbsent,
                 .dated_snapshots = load.load.dated,
                 .at = load.load.reach,
                 .lacks_inputs = load.load.lacks_inputs,
                 .may_have_filled = load.load.fills};
  Vector<Trace> traces;
  Vector<core::JournaledInput> inputs;
  std::optional<Time> present = load.present;
  bool covers_key = false;
  while (!entries.empty()) {
    std::size_t count = 1;
    while (count < entries.size() && Entry{entries[count].kind}.is_detail()) ++count;
    const std::span<const KeyEntry> own = std::exchange(entries, entries.subspan(count)).first(count);
    const KeyEntry& entry = own.front();
    if (Entry{entry.kind}.is_input()) {
      inputs.push_back(input_of(own, load));
    } else if (entry.kind == Kind::kPresent) {
      present = entry.at;
    } else if (entry.kind == Kind::kRetracted) {
      write.kind = KeyWrite::Kind::kRetractKey;
      write.at = entry.at;
    } else if (entry.kind == Kind::kCorrected) {
      write.kind = KeyWrite::Kind::kCorrect;
      write.correction = {{entry.at, own.back().at},
                          entry.changes != nullptr ? rows_.add_changes(*entry.changes) : kAbsent};
    } else if (entry.kind != Kind::kErase) {
      traces.push_back(trace_of(entry));
      covers_key = covers_key || entry.about != Trace::Kind::kSighting;
    }
  }
  if (write.kind == KeyWrite::Kind::kInputs && inputs.empty() && !covers_key) write.kind = KeyWrite::Kind::kAsGiven;
  write.traces = traces;
  write.inputs = inputs;
  // A write with a period always names the clock that it went by, if the table had a horizon then.
  const bool has_period =
      write.kind == KeyWrite::Kind::kCorrect || (!inputs.empty() && inputs.front().input.has_period());
  write.clock = {present.value_or(core::kLastTime), present || (table_.has_horizon() && !has_period)};
  return write;
}

core::Replayed KeyWrites::replay(core::Stored& now) {
  std::ranges::sort(entries_, {}, [](const KeyEntry& entry) { return std::pair{entry.load, entry.place}; });
  Vector<KeyWrite> writes;
  const KeyEntry* entry = entries_.begin();
  while (entry != entries_.end() && entry->load < std::ssize(plan_.loads)) {
    CHECK_FOR_INTERRUPTS();
    const KeyEntry* first = entry;
    const auto is_of_same_write = [&](const KeyEntry& next) {
      if (next.load != first->load) return false;
      if (next.step == first->step || plan_.loads[next.load].is_wide()) return true;
      // The sightings that a period supersedes are removed in steps of their own.
      if (first->kind == Kind::kPeriod) return next.kind == Kind::kEvidenceRemoved;
      return first->kind == Kind::kCorrected || first->kind == Kind::kRetracted;
    };
    while (entry != entries_.end() && is_of_same_write(*entry)) ++entry;
    writes.push_back(write_of({first, entry}));
    const bool is_same_load = !loads_.empty() && loads_.back() == first->load;
    writes.back().position = {plan_.loads[first->load].load.id,
                              is_same_load ? writes[writes.size() - 2].position.step + 1 : 0};
    loads_.push_back(first->load);
  }
  for (; entry != entries_.end(); ++entry) core::evidence_of(now, entry->about).push_back(entry->at);
  for (const Vector<Time>& times : {now.sightings, now.snapshots, now.key_lists}) std::ranges::sort(times);
  return core::replay(now, writes, rows_);
}

void for_each_difference(std::span<const Time> before, std::span<const Time> after,
                         Callback<Time, int64, int64> visit) {
  while (!before.empty() || !after.empty()) {
    const Time time = std::min(before.empty() ? kNever : before.front(), after.empty() ? kNever : after.front());
    const auto take = [&](std::span<const Time>& times) {
      const int64 count = std::ranges::upper_bound(times, time) - times.begin();
      times = times.subspan(count);
      return count;
    };
    const int64 had = take(before);
    const int64 has = take(after);
    if (had != has) visit(time, had, has);
  }
}

}  // namespace zipper
