// A transaction holds a key from its first write to its end, and later writes replace the first. So it has at most one
// boundary in the key's history, and that is the last:
//
//   written at the provisional time 7:   ──── A ────┤7├──────── B ────
//   moved to the commit time 12:         ──── A ─────────┤12├── B ────
#include "apply/stamping.h"

namespace zipper {
namespace {

// Without those that are scheduled, which an adopted table may have.
std::span<const StoredVersion> begun_versions(const Table& table, std::span<const StoredVersion> versions) {
  const Time present = table.present();
  while (!versions.empty() && versions.back().period.start > present) versions = versions.first(versions.size() - 1);
  return versions;
}

bool is_odd(Time time) { return (ticks(time) & 1) != 0; }

Time last_change(const Table& table, Period last) { return table.is_current(last) ? last.start : last.end; }

// A row of ours may also hold an older change, as after a rewrite of the table or an edit of an ignored column.
bool is_own_change(const Table& table, const StoredVersion& last) {
  const Time change = last_change(table, last.period);
  return last.is_own() &&
         (change == table.calendar.clock() || change == table.calendar.time_of(table.stamp->abandoned) ||
          (is_odd(change) && change >= first_provisional_time(table)));
}

// A local time that repeats when summer time ends must not take all other histories an hour ahead.
void note_overtaken(const Table& table, Time by) {
  if (table.calendar.type() == TIMESTAMPTZOID) table.stamp->overtaken = std::max(table.stamp->overtaken, ticks(by));
}

void move(Applier& applier, const Table& table, StoredVersion version, Period period) {
  const Row row = table.copy(version.row);
  table.set_period(row, period);
  applier.update(version, row);
}

}  // namespace

Time first_provisional_time(const Table& table) {
  const TimestampTz abandoned = TIMESTAMP_IS_NOBEGIN(table.stamp->abandoned) ? DT_NOEND : table.stamp->abandoned;
  return table.calendar.time_of(std::min({provisional_time(), table.stamp->time, abandoned}));
}

Time stamp_of_key(const Table& table, std::span<const StoredVersion> versions) {
  const Time clock = table.calendar.clock();
  versions = begun_versions(table, versions);
  const Time latest = versions.empty() ? kDawn : last_change(table, versions.back().period);
  if (latest < clock) return clock;
  if (is_own_change(table, versions.back())) return latest;
  note_overtaken(table, latest);
  return Time{(ticks(latest) + 1) | 1};
}

bool ends_provisionally(const Table& table, const StoredVersion& version) {
  const Time end = version.period.end;
  return OidIsValid(table.follows) && has_exact_stamps(table) && version.is_own() && is_odd(end) &&
         end >= table.calendar.time_of(provisional_time());
}

void restamp_key(Store& store, Applier& applier, Row key) {
  const Table& table = store.table();
  const std::span<const StoredVersion> versions =
      begun_versions(table, read_versions(store, key, first_provisional_time(table), SnapshotSelf));
  if (versions.empty() || !is_own_change(table, versions.back())) return;
  const StoredVersion& last = versions.back();
  const Time from = last_change(table, last.period);
  const Time to = table.calendar.clock();
  if (from == to) return;

  const StoredVersion* opened = last.period.start == from ? &last : nullptr;
  const StoredVersion* earlier = opened == nullptr ? &last : nullptr;
  if (opened != nullptr && versions.size() > 1) earlier = &versions[versions.size() - 2];
  const StoredVersion* closed = earlier != nullptr && earlier->period.end == from ? earlier : nullptr;
  if (earlier != nullptr) {
    const Time previous = closed != nullptr ? earlier->period.start : earlier->period.end;
    if (previous >= to) return note_overtaken(table, previous);
  }
  // The version that shrinks goes first, so that the two never overlap.
  if (closed != nullptr && to < from) move(applier, table, *closed, {closed->period.start, to});
  if (opened != nullptr) move(applier, table, *opened, {to, opened->period.end});
  if (closed != nullptr && to > from) move(applier, table, *closed, {closed->period.start, to});
}

}  // namespace zipper
