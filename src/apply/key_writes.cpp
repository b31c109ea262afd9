#include "apply/key_writes.h"

#include "evidence/batch.h"
#include "journal/key_past.h"

namespace zipper {

using core::Input;
using core::KeyWrite;
using core::Trace;
using Kind = Entry::Kind;

void ListedLoad::note_source(const Table& table, const Entry& entry) {
  if (entry.kind == Kind::kPresent) present = entry.at;
  if (entry.kind == Kind::kExtracted) extract.at = entry.at;
  if (entry.kind == Kind::kInstant) extract.instant = ticks(entry.at);
  if (!entry.is_one_of({Kind::kLacking, Kind::kPartial}) || entry.changes == nullptr) return;
  source_gaps = gaps_of_source(table, entry.changes->columns, entry.kind == Kind::kPartial);
}

// A load that does not count is only wound back, which takes none of its inputs' values.
bool ListedLoad::needs(const Table& table, const Entry& entry) const {
  if (entry.kind == Kind::kRank) return !table.sequence.empty();
  return !entry.is_one_of({Kind::kErase, Kind::kPrune}) && (counts || !entry.is_detail());
}

ListedLoad listed_load(JournalLoad load, bool is_undone) {
  for (const char** words : {&load.action, &load.ranked_by, &load.uncompared, &load.actor, &load.note}) {
    if (*words != nullptr) *words = pstrdup(*words);
  }
  load.role = nullptr;
  KeyWrite::Kind kind = KeyWrite::Kind::kInputs;
  if (load.is("rollback")) kind = KeyWrite::Kind::kRollBack;
  if (load.is("retract") && load.reach != kDawn) kind = KeyWrite::Kind::kRetract;
  if (load.is("compact")) kind = KeyWrite::Kind::kCompact;
  return {load, kind, !is_undone && load.undoes == 0};
}

Trace::Kind trace_kind_of(KeyMask mask) {
  if (mask == kFullExtractMark) return Trace::Kind::kFullExtract;
  return mask == kKeyListMark ? Trace::Kind::kKeyList : Trace::Kind::kSnapshot;
}

Vector<int64> places_of_forgetting(std::span<const ListedLoad> loads) {
  Vector<int64> places;
  for (const ListedLoad& each : loads) {
    if (each.counts && each.kind != KeyWrite::Kind::kInputs) places.push_back(&each - loads.data());
  }
  return places;
}

KeyWrites::KeyWrites(const Table& table, std::span<const ListedLoad> loads, std::span<const int64> forgetting,
                     KeyValues& values)
    : table_(table), loads_(loads), values_(values) {
  // An erase leaves no trace, so it can stand for a step without entries.
  for (const int64 load : forgetting) entries_.push_back({load, 0, 0, Kind::kErase});
}

ValueId KeyWrites::add_changes(const Correction& changes) {
  corrections_.push_back(std::ranges::all_of(changes.columns, is_correctable) ? changes : Correction{});
  return static_cast<ValueId>(corrections_.size() - 1);
}

// The first entry has the input's time, and the others are its details.
core::JournaledInput KeyWrites::input_of(std::span<const KeyEntry> entries, const ListedLoad& load) {
  core::JournaledInput result{{.at = entries.front().at, .dated = entries.front().kind != Kind::kUndated}};
  Input& input = result.input;
  KeyValues::Value value{.row = {}, .gaps = load.source_gaps};
  const auto note_set_by = [&](const KeyEntry& entry, KeyValues::SetBy what) {
    if (entry.changes == nullptr) return;
    for (const Column& column : entry.changes->columns) values_.note_set_by(value, column, what);
  };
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
    if (entry.kind == Kind::kDefaulted) note_set_by(entry, KeyValues::SetBy::kDefault);
    if (entry.kind == Kind::kTriggered) note_set_by(entry, KeyValues::SetBy::kTrigger);
  }
  result.is_shown = input.is_row() && !value.row;
  if (value.row || value.gaps != nullptr) input.value = values_.add(value);
  return result;
}

Trace KeyWrites::trace_of(const KeyEntry& entry) {
  if (Entry{entry.kind}.is_edit()) {
    return {Trace::Kind::kVersion, entry.kind == Kind::kInsert, {table_.period(entry.row), values_.add_row(entry.row)}};
  }
  if (entry.kind == Kind::kListed) return {Trace::Kind::kListings, true, {{entry.at, kNever}, kAbsent}};
  if (entry.kind != Kind::kRank)
    return {entry.about, entry.kind == Kind::kEvidenceAdded, {{entry.at, kNever}, kAbsent}};
  const ValueId replaced = entry.changes != nullptr ? values_.add_row(entry.changes->values) : kAbsent;
  return {Trace::Kind::kRank, true, {{entry.at, kNever}, replaced}};
}

KeyWrite KeyWrites::write_of(std::span<const KeyEntry> entries) {
  const ListedLoad& load = loads_[entries.front().load];
  KeyWrite write{
      .kind = load.kind,
      .counts = load.counts,
      .traces = {},
      .unlisted_gaps = load.source_gaps != nullptr ? values_.add({.row = {}, .gaps = load.source_gaps}) : kAbsent,
      .dated_snapshots = load.load.dated,
      .at = load.load.reach,
      .lacks_inputs = load.load.lacks_inputs,
      .may_have_filled = load.load.fills};
  Vector<Trace> traces;
  Vector<core::JournaledInput> inputs;
  std::optional<Time> present = load.present;
  bool covers_key = may_lack_scopes_ && load.is_wide();
  while (!entries.empty()) {
    std::size_t count = 1;
    while (count < entries.size() && Entry{entries[count].kind}.is_detail()) ++count;
    const std::span<const KeyEntry> own = std::exchange(entries, entries.subspan(count)).first(count);
    const KeyEntry& entry = own.front();
    if (Entry{entry.kind}.is_input()) {
      inputs.push_back(input_of(own, load));
    } else if (entry.kind == Kind::kPresent) {
      present = entry.at;
    } else if (entry.kind == Kind::kLacked) {
      write.is_lacked = true;
    } else if (entry.kind == Kind::kRetracted) {
      write.kind = KeyWrite::Kind::kRetractKey;
      write.at = entry.at;
    } else if (entry.kind == Kind::kCorrected) {
      write.kind = KeyWrite::Kind::kCorrect;
      write.correction = {{entry.at, own.back().at}, entry.changes != nullptr ? add_changes(*entry.changes) : kAbsent};
    } else if (entry.kind != Kind::kErase) {
      traces.push_back(trace_of(entry));
      covers_key = covers_key || entry.about != Trace::Kind::kSighting;
    }
  }
  if (write.kind == KeyWrite::Kind::kInputs && inputs.empty() && !covers_key) write.kind = KeyWrite::Kind::kAsGiven;
  write.traces = traces;
  write.inputs = inputs;
  write.extract = load.extract;
  write.extract.schedules = present.has_value();
  // A write with a period always names the clock that it went by, if the table had a horizon then.
  const bool has_period =
      write.kind == KeyWrite::Kind::kCorrect || (!inputs.empty() && inputs.front().input.has_period());
  write.clock = {present.value_or(core::kLastTime), present || (table_.has_horizon() && !has_period)};
  return write;
}

void KeyWrites::sort_entries() {
  const auto order = [](const KeyEntry& entry) { return std::pair{entry.load, entry.place}; };
  if (!std::ranges::is_sorted(entries_, {}, order)) std::ranges::sort(entries_, {}, order);
}

// It stops at an edit whose version is not there, which the core then finds too.
void KeyWrites::fill_outlines(std::span<const StoredVersion> stored) {
  sort_entries();
  KeyPast past(table_);
  for (const StoredVersion& version : stored) past.add(version.row);
  for (std::size_t index = entries_.size(); index-- > 0;) {
    KeyEntry& entry = entries_[index];
    if (entry.kind == Kind::kDelete) past.add(entry.row);
    if (entry.kind != Kind::kInsert) continue;
    KeyEntry* resize = index > 0 && entries_[index - 1].kind == Kind::kResize ? &entries_[index - 1] : nullptr;
    Entry edit{.kind = Kind::kInsert, .after = entry.row};
    if (resize != nullptr) edit = {Kind::kResize, {}, resize->row, entry.row, resize->changes};
    if (!past.take_back(edit)) return;
    entry.row = edit.after;
    if (resize != nullptr) resize->row = edit.before;
  }
}

std::span<const KeyWrite> KeyWrites::writes() {
  if (std::exchange(has_writes_, true)) return writes_;
  sort_entries();
  const KeyEntry* entry = entries_.begin();
  while (entry != entries_.end() && entry->load < std::ssize(loads_)) {
    CHECK_FOR_INTERRUPTS();
    const KeyEntry* first = entry;
    const auto is_of_same_write = [&](const KeyEntry& next) {
      if (next.load != first->load) return false;
      if (next.step == first->step || loads_[next.load].is_wide()) return true;
      // The sightings that a period supersedes are removed in steps of their own.
      if (first->kind == Kind::kPeriod) return next.kind == Kind::kEvidenceRemoved;
      return first->kind == Kind::kCorrected || first->kind == Kind::kRetracted;
    };
    while (entry != entries_.end() && is_of_same_write(*entry)) ++entry;
    writes_.push_back(write_of({first, entry}));
    const bool is_same_load = !places_.empty() && places_.back() == first->load;
    writes_.back().position = {loads_[first->load].load.id,
                               is_same_load ? writes_[writes_.size() - 2].position.step + 1 : 0};
    places_.push_back(first->load);
  }
  return writes_;
}

void KeyWrites::add_stored_evidence(core::Stored& now) const {
  for (const KeyEntry& entry : entries_) {
    if (entry.load >= std::ssize(loads_)) core::evidence_of(now, entry.about).push_back(entry.at);
  }
  for (const Vector<Time>& times : {now.sightings, now.snapshots, now.key_lists, now.full_extracts})
    std::ranges::sort(times);
}

std::optional<std::size_t> KeyWrites::count_before(core::JournalPosition position) {
  const std::span<const KeyWrite> all = writes();
  const auto is_reached = [&](const KeyWrite& write) {
    return write.position.load == position.load && write.position.step == position.step;
  };
  const auto found = std::ranges::find_if(all.subspan(searched_), is_reached);
  if (found == all.end()) return std::nullopt;
  return searched_ = found - all.begin();
}

}  // namespace zipper
