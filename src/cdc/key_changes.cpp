#include "cdc/key_changes.h"

#include "core/sorted.h"

namespace zipper {

KeyChanges::KeyChanges(const Table& table, StagedEvents& events, EventLog& log, std::span<const LoggedEvent> marks)
    : table_(table), events_(events), log_(log) {
  for (const LoggedEvent& mark : marks) {
    if (mark.is(core::kEventCreates)) changes_.push_back({mark});
  }
  const std::size_t known = changes_.size();
  if (events.has_marker()) {
    events.scan(core::kEventCreates, [&](const StagedEvent& event) {
      if (!event.lacks_values || event.is(core::kEventLacksPosition)) return;
      changes_.push_back({events.keep(event, context_), {}, true});
      changes_.back().creation.lacking = in_context(context_, [&] { return events.lacking_columns(event.staged); });
    });
  }
  if (changes_.empty()) return;
  join_repeats(known);
  find_old_keys(marks);
  for (const Change& change : changes_) {
    if (change.old_key) by_old_key_.push_back({table.key.hash(change.old_key), &change});
  }
  std::ranges::sort(by_old_key_, {}, &ByKey::hash);
}

// Sorts the changes, of which the first so many have their marks.
void KeyChanges::join_repeats(std::size_t known) {
  for (Change& change : std::span(changes_).first(known)) change.is_marked = true;
  std::ranges::sort(changes_, [&](const Change& left, const Change& right) {
    return events_.compare_positions(left.creation.row, right.creation.row) < 0;
  });
  std::size_t kept = 0;
  for (const Change& change : changes_) {
    if (kept == 0 || events_.compare_positions(changes_[kept - 1].creation.row, change.creation.row) != 0) {
      changes_[kept++] = change;
    } else if (table_.key.equal(changes_[kept - 1].creation.row, change.creation.row)) {
      changes_[kept - 1].is_new |= change.is_new;
      changes_[kept - 1].is_marked |= change.is_marked;
    } else {
      refuse_ambiguous(change);
    }
  }
  changes_.truncate(kept);
  for (const Change& change : changes_) {
    if (!change.is_marked) log_.add_mark(change.creation);
  }
}

void KeyChanges::refuse_ambiguous(const Change& change) const {
  ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
          errmsg("the event that creates key %s lacks a value, and several keys change at its position",
                 table_.key.describe(change.creation.row)),
          errhint("Give the source's table a full row image, such as REPLICA IDENTITY FULL, and take a new snapshot."));
}

KeyChanges::Change* KeyChanges::find(Row position) const {
  Change* found = std::ranges::partition_point(
      changes_, [&](const Change& change) { return events_.compare_positions(change.creation.row, position) < 0; });
  return found != changes_.end() && events_.compare_positions(found->creation.row, position) == 0 ? found : nullptr;
}

void KeyChanges::find_old_keys(std::span<const LoggedEvent> marks) {
  for (const LoggedEvent& mark : marks) {
    if (Change* change = mark.is(core::kEventDeletes) ? find(mark.row) : nullptr) change->old_key = mark.row;
  }
  const auto take = [&](const LoggedEvent& deletion) {
    Change* change = find(deletion.row);
    if (change == nullptr || table_.key.equal(change->creation.row, deletion.row)) return;
    if (change->old_key && !table_.key.equal(change->old_key, deletion.row)) refuse_ambiguous(*change);
    if (change->old_key) return;
    const LoggedEvent kept = events_.keep(deletion, context_);
    log_.add_mark(kept);
    change->old_key = kept.row;
    change->is_new = true;
  };
  events_.scan(core::kEventDeletes, [&](const StagedEvent& deletion) { take(deletion); });

  // The deletion has the creation's clock, and seldom a time far from that. So all times are searched only at need.
  const auto lacks_old_key = [](const Change& change) { return change.is_new && !change.old_key; };
  Period times{kNever, kDawn};
  const int64 day = table_.calendar.is_daily() ? 1 : USECS_PER_DAY;
  for (const Change& change : changes_) {
    if (!lacks_old_key(change)) continue;
    times = {std::min(times.start, change.creation.at + -day), std::max(times.end, change.creation.at + day)};
  }
  if (!times.is_empty()) log_.for_each_deletion(times, take);
  if (std::ranges::any_of(changes_, lacks_old_key)) log_.for_each_deletion({kDawn, kNever}, take);
}

const KeyChanges::Change* KeyChanges::of_creation(Row event) const {
  const Change* change = find(event);
  return change != nullptr && table_.key.equal(change->creation.row, event) ? change : nullptr;
}

const KeyChanges::Change* KeyChanges::next_after(Row event) const {
  const Change* next = nullptr;
  for (const auto [hash, change] : core::equal_span(by_old_key_, table_.key.hash(event), &ByKey::hash)) {
    CHECK_FOR_INTERRUPTS();
    if (table_.key.equal(change->old_key, event) && events_.compare_positions(event, change->creation.row) < 0 &&
        (next == nullptr || change < next))
      next = change;
  }
  return next;
}

}  // namespace zipper
