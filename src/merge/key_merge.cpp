#include "merge/key_merge.h"

#include "evidence/adoption.h"
#include "journal/kept_values.h"
#include "rejects/rejects.h"

namespace zipper {
namespace {

using core::Change;
using core::Input;
using Kind = Input::Kind;

// The highest input of that time, unless it is a rejected row.
const Input* input_at(std::span<const Input> inputs, Time at) {
  const auto beyond = std::ranges::upper_bound(inputs, at, {}, &Input::at);
  return beyond != inputs.begin() && (beyond - 1)->at == at && (beyond - 1)->kind != Kind::kSkipped ? &*(beyond - 1)
                                                                                                    : nullptr;
}

template <typename Item>
bool has_boundary(std::span<Item> items, Time time) {
  return std::ranges::any_of(items,
                             [&](const Item& item) { return item.period.start == time || item.period.end == time; });
}

// Whether the plan ends a change at that time, though this load says nothing of it.
bool is_cut_at(const KeyHistory& history, Time at) {
  return has_boundary(history.runs(), at) && !has_boundary(history.stored(), at) &&
         !std::ranges::binary_search(history.plan().outcomes, at, {}, &core::Outcome::at);
}

int64& counter_of(Counts& counts, Change change) {
  if (change == Change::kInserted) return counts.inserted;
  if (change == Change::kUpdated) return counts.updated;
  return change == Change::kDeleted ? counts.deleted : counts.unchanged;
}

}  // namespace

KeyMerge::KeyMerge(Bulk& bulk, Source& source, Coverage& coverage, const MergeOptions& options, Counts& counts)
    : bulk_(bulk),
      table_(bulk.store.table()),
      coverage_(coverage),
      options_(options),
      counts_(counts),
      completer_(bulk, source, options, coverage.extract()),
      blanks_(table_, source.mapping().supplied),
      day_times_(table_, options, source, bulk.load),
      superseded_(bulk),
      supplied_(source.mapping().supplied),
      lacks_columns_(!source.mapping().lacking.empty()),
      rejected_(table_),
      has_deletion_times_(OidIsValid(source.deleted_at_type())) {}

void KeyMerge::begin_counts() {
  day_times_.prepare(coverage_);
  for (const Time time : coverage_.closing_times()) snapshot_counts_.push_back({time});
}

void KeyMerge::watch_later_snapshots(Time first) {
  if (core::first_after(bulk_.evidence.snapshots_after(first), first) == kNever) return;
  adopted_at_ = adoption_time(table_);
  visit_rejected_keys(table_, first, [&](Row key, Time at) { rejected_.add(table_.key.all(), key, at); });
}

// Snapshots of rows without an end need none of this, as each key in force has an outcome at their time. Until
// finish(), each snapshot holds only by how much its count exceeds that of the one before.
void KeyMerge::count_stored(Period period, std::span<const Time> times) {
  if (!counts_stored()) return;
  const auto add = [&](Period range) {
    for (const auto& [time, step] : {std::pair{range.start, 1}, {range.end, -1}}) {
      SnapshotCounts* first = std::ranges::lower_bound(snapshot_counts_, time, {}, &SnapshotCounts::at);
      if (first != snapshot_counts_.end()) first->in_force += step;
    }
  };
  if (!coverage_.is_scoped()) return add(period);
  for (const Time at : times) {
    if (period.contains(at)) add({at, at + 1});
  }
}

// In an undated load each key has its own time. Only a deletion can bring an earlier or a later one.
void KeyMerge::stamp(KeyHistory& history) {
  const Time load_time = coverage_.times().front();
  const Time own_time = history.stamp();
  if (options_.snapshot) history.leave_no_undated_sighting();
  for (Input& input : inputs_) {
    if (input.at < load_time) continue;
    input.dated = input.at > load_time;
    input.at = std::max(input.at, own_time);
  }
}

// Whether the key has rows, other than deletions, for two of the load's times.
bool KeyMerge::is_listed_twice(std::span<const Time> snapshots) const {
  const Input* first = std::ranges::find_if(inputs_, &Input::is_row);
  if (first == inputs_.end()) return false;
  return core::first_after(snapshots, first->at) < first->until ||
         std::ranges::any_of(inputs_, [&](const Input& other) { return other.is_row() && other.at != first->at; });
}

void KeyMerge::note_kept(Time at) {
  last_kept_ = std::max({last_kept_, at, coverage_.extract().exists() ? coverage_.extract().at : kDawn});
}

void KeyMerge::note_kept(const KeyHistory& history) {
  for (const Input& input : inputs_) {
    if (input.is_row() && !input.has_period() && history.values().value(input.value).gaps != nullptr)
      note_kept(input.at);
  }
}

// An undated row loses to its key's highest rank even if it repeats the current version, rank and all.
bool KeyMerge::has_lost_to_repeat(KeyHistory& history) const {
  if (history.resolution().outranked.empty() || inputs_.size() != 1 || inputs_.front().dated ||
      !inputs_.front().is_row()) {
    return false;
  }
  const KeyValues::Value given = history.values().value(inputs_.front().value);
  const StoredVersion* current = history.current();
  return current != nullptr && std::ranges::all_of(supplied_, [&](const Column& column) {
           return given.gap(column) == Gap::kNone && column.same(given.row, current->row);
         });
}

void KeyMerge::apply(KeyHistory& history, std::span<const KeyInput> given) {
  // An undated snapshot cannot speak for a key, which has its own time. It deletes the keys that it lacks instead.
  std::span<const Time> snapshots =
      options_.is_dated() ? coverage_.snapshots_of(history.key()) : std::span<const Time>();
  // A snapshot of one key is stored as a dated change, and so the rules of extracts must take it for one at once.
  if (!snapshots.empty() && coverage_.is_scoped_by_whole_key() && bulk_.evidence.has_extract_from(snapshots.front()))
    snapshots = {};
  given = day_times_.rank(history.key(), given);
  const bool is_listed = !given.empty();
  KeyInput lacked{kNever, {}, Kind::kDeletion};
  if (!is_listed && !options_.is_dated()) {
    lacked.at = snapshot_counts_.front().at;
    given = {&lacked, 1};
  }
  inputs_.clear();
  for (const KeyInput& input : given) {
    const bool has_row = input.row && input.kind != Kind::kSkipped;
    const ValueId value =
        has_row ? history.values().add({.row = input.row, .gaps = completer_.gaps_of(input)}) : kAbsent;
    inputs_.push_back({input.at, value, input.kind, true, has_row, input.until, input.is_reserve});
  }
  if (!options_.is_dated()) stamp(history);
  if (snapshot_counts_.size() > 1 && is_listed_twice(snapshots)) ++extract_.repeated_keys;

  if (bulk_.applier.journal() != nullptr) note_kept(history);
  history.consult(bulk_.applier.journal_lookup());
  const core::Resolution& resolution = history.resolve({inputs_, snapshots, coverage_.key_list(), coverage_.extract()},
                                                       completer_.for_key(history, given, inputs_));
  for (const Time at : counts_stored() ? std::span<const Time>() : resolution.spared) ++counts_at(at).in_force;
  counts_.unchanged += std::ssize(resolution.outranked);
  // The snapshot stands for such a row, as for any that is unchanged.
  if (options_.snapshot && has_lost_to_repeat(history)) {
    ++snapshot_counts_.front().in_force;
    return;
  }
  if (is_listed && options_.end_column != nullptr) {
    count_periods(resolution);
  } else {
    count_observations(history, is_listed);
  }
  if (adopted_at_ != kDawn && is_cut_at(history, adopted_at_)) ++keys_cut_short_;
  note_cut_by_reject(history);
  blanks_.note_key(history);
  if (options_.dry_run) return bulk_.applier.preview(history);
  if (!resolution.periods.empty()) superseded_.note(history);
  bulk_.applier.apply(history);
}

SnapshotCounts& KeyMerge::counts_at(Time at) const {
  return snapshot_counts_.size() == 1 ? snapshot_counts_.front()
                                      : *std::ranges::lower_bound(snapshot_counts_, at, {}, &SnapshotCounts::at);
}

void KeyMerge::count_observations(const KeyHistory& history, bool is_listed) {
  bool is_lacked = false;
  for (const auto [at, change] : history.plan().outcomes) {
    const Input* input = has_deletion_times_ || change == Change::kDeleted ? input_at(inputs_, at) : nullptr;
    if (change == Change::kStillAbsent && input != nullptr && input->kind == Kind::kRepeatedDeletion) continue;
    ++counter_of(counts_, change);
    is_lacked = is_lacked || (change == Change::kDeleted && input == nullptr);

    if (options_.missing_at && !is_listed && change == Change::kDeleted) ++snapshot_counts_.front().closed;
    if (!options_.snapshot || change == Change::kInserted || change == Change::kStillAbsent) continue;
    // A deletion at its own time is none of the snapshots' doing.
    if (has_deletion_times_ && input != nullptr && input->dated && !std::ranges::binary_search(coverage_.times(), at))
      continue;
    SnapshotCounts& counted = counts_at(at);
    if (!counts_stored()) ++counted.in_force;
    if (change == Change::kDeleted) ++counted.closed;
  }
  // Snapshots of different scopes share no keys either, but do not close each other's.
  if (is_lacked && (is_listed || !coverage_.is_scoped())) ++extract_.closed_keys;
}

void KeyMerge::count_periods(const core::Resolution& resolution) {
  for (const core::Outcome& outcome : resolution.period_outcomes) ++counter_of(counts_, outcome.change);
  for (const Time at : resolution.closings) ++counts_at(at).closed;
  counts_.deleted += std::ssize(resolution.closings);
  if (!resolution.closings.empty()) ++extract_.closed_keys;
}

// A snapshot is kept as having seen every key, also one whose row it rejected.
void KeyMerge::note_cut_by_reject(const KeyHistory& history) {
  Vector<Time> times;
  rejected_.find(history.key(), kDawn, times);
  for (const Time at : times) {
    if (is_cut_at(history, at)) first_cut_by_reject_ = std::min(first_cut_by_reject_, at);
  }
}

void KeyMerge::finish() {
  superseded_.close();
  day_times_.close(coverage_);
  // Unchanged rows may not have come this way. A row that a snapshot rejects leaves all its values out.
  if ((lacks_columns_ || (options_.snapshot && options_.max_rejected > 0)) && bulk_.applier.journal() != nullptr &&
      !coverage_.times().empty())
    last_kept_ = std::max(last_kept_, coverage_.times().back());
  if (last_kept_ != kDawn) note_kept_values(table_, bulk_.load.id, last_kept_);
  rejected_.close();
  for (std::size_t index = 1; counts_stored() && index < snapshot_counts_.size(); ++index) {
    snapshot_counts_[index].in_force += snapshot_counts_[index - 1].in_force;
  }
  guard_against_extract(table_, options_, snapshot_counts_.size(), extract_);
  for (const SnapshotCounts& counted : snapshot_counts_) guard_against_mass_deletion(table_, options_, counted);
  if (first_cut_by_reject_ != kNever) {
    ereport(WARNING,
            errmsg("a key's change holds only until the snapshot of %s, which rejected its row",
                   table_.calendar.text(first_cut_by_reject_)),
            errdetail("That snapshot counts as having seen the key as it then stood."),
            errhint("Mend the rows that zipper_rejects lists, and load that snapshot again."));
  }
  if (keys_cut_short_ == 0) return;
  const char* time = table_.calendar.text(adopted_at_);
  ereport(
      NOTICE,
      errmsg_plural("the change of " INT64_FORMAT " key holds only until %s",
                    "the changes of " INT64_FORMAT " keys hold only until %s", keys_cut_short_, keys_cut_short_, time),
      errdetail("The history that table \"%s\" was adopted with counts as a snapshot of that time.", table_.name),
      errhint("If rows are dated by their own updated_at, call zipper_track with complete_until => '-infinity' "
              "before you load them."));
}

}  // namespace zipper
