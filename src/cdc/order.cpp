#include "cdc/order.h"

#include "cdc/barriers.h"
#include "cdc/inheritance.h"
#include "cdc/versions.h"
#include "core/sorted.h"
#include "read/in_force.h"
#include "records/upkeep.h"
#include "sequence/rank_store.h"
#include "store/reader.h"
#include "store/row_sorter.h"

namespace zipper {
namespace {

using core::Event;
using core::RankId;

// What a sorted row is for its key: an event, or only a sign that a barrier may close the key.
enum class Role : char { kEvent, kCovered };
enum Extra : std::uint8_t { kPosition, kLine, kRole, kAt, kInstant, kKind, kHash, kStaged };

class Ordering final : core::Positions {
 public:
  Ordering(const Table& table, Oid staging, const char* marker, FunctionCallInfo result)
      : table_(table),
        has_ranks_(!table.sequence.empty() && !table.settings.distributed),
        events_(table, staging, marker, result),
        log_(table, has_ranks_),
        marks_(log_.marks()),
        barriers_(table, events_, log_, marks_),
        changes_(table, events_, log_, marks_),
        sorter_(table, table.key.all(),
                {NUMERICOID, INT8OID, CHAROID, INT8OID, INT8OID, INT4OID, INT8OID, events_.row_type()}, 0) {}

  void run() {
    // The wait for the lock may have been for another load.
    PushActiveSnapshot(GetTransactionSnapshot());
    if (has_ranks_) refile_records(table_);
    Inheritance inheritance(table_, events_, log_, changes_);
    events_.scan(0, [&](const StagedEvent& event) {
      if (!event.is(core::kEventTruncates) && !inheritance.take(event)) add(event);
    });
    inheritance.for_each_creation([&](const StagedEvent& event) { add(event); });
    if (barriers_.first_new() != kNever) add_covered_keys(barriers_.first_new());
    if (has_ranks_) store_ = make<Store>(table_, AccessShareLock);
    sorter_.for_each_key([&](Row key) { order_key(key); });
    sorter_.close();
    if (store_ != nullptr) store_->close();
    log_.close();
    PopActiveSnapshot();
  }

 private:
  int compare(RankId left, RankId right) override {
    CHECK_FOR_INTERRUPTS();
    return events_.compare_positions(row_of(left), row_of(right));
  }
  bool holds(const Event& barrier) override { return barriers_.holds(barrier.source); }

  Row row_of(RankId position) const { return positions_[static_cast<std::size_t>(position)]; }
  RankId add_position(Row row) {
    positions_.push_back(row);
    return static_cast<RankId>(positions_.size() - 1);
  }
  Event event_of(const LoggedEvent& logged) {
    const RankId position = add_position(logged.row);
    return {logged.at, position, position, logged.instant, logged.kind, logged.hash, logged.arrival};
  }

  // Gathering.

  void add(const StagedEvent& event) {
    const Row row = sorter_.start_with_key(event.row);
    copy_values(table_.sequence, event.row, row);
    int extra = table_.width();
    if (table_.sequence.empty()) row.set(extra, event.row.get(extra));
    for (const Datum value : {Int64GetDatum(event.place.line), CharGetDatum(static_cast<char>(Role::kEvent)),
                              Int64GetDatum(ticks(event.at)), Int64GetDatum(event.instant), Int32GetDatum(event.kind),
                              UInt64GetDatum(event.hash), event.staged}) {
      row.set(++extra, not_null(value));
    }
    sorter_.add();
  }

  void add_covered_keys(Time from) {
    const std::array times{time_parameter(table_.calendar.to_result(from)), time_parameter(DT_NOEND)};
    read_versions_where(table_, in_force_sql("t", "$1", "$2"), times, [&](Row version) {
      const Row row = sorter_.start_with_key(version);
      copy_values(table_.sequence, version, row);
      row.set(table_.width() + kRole, not_null(CharGetDatum(static_cast<char>(Role::kCovered))));
      row.set(table_.width() + kAt, bigint_value(ticks(table_.period(version).start)));
      sorter_.add();
    });
  }

  // One key.

  Datum extra(Row row, Extra which) const { return row.values[table_.width() + which]; }

  // What only a rank or a version tells of an event.
  Event plain_event(Time at, Row position, bool deletes) {
    return event_of(
        {position, at, table_.calendar.to_result(at), static_cast<uint16>(deletes ? core::kEventDeletes : 0)});
  }

  // How many of the first stored events are before each of the new ones, whatever their exact clocks and their kinds.
  std::size_t count_plainly_before(std::span<const Event> stored, std::span<const Event> arrivals) {
    const Event* lowest = nullptr;
    Time earliest = kNever;
    for (const Event& event : arrivals) {
      if (event.is(core::kEventLacksPosition)) return 0;
      if (lowest == nullptr || compare(event.position, lowest->position) < 0) lowest = &event;
      if (event.is(core::kEventIsRead) || event.instant < barriers_.latest_read())
        earliest = std::min(earliest, event.at);
    }
    const auto is_before = [&](const Event& event) {
      return event.at < earliest && (lowest == nullptr || compare(event.rank, lowest->position) < 0);
    };
    return std::ranges::find_if_not(stored, is_before) - stored.begin();
  }

  Vector<Event> read_steps(Row key, RankStore& ranks) {
    const Vector<StoredVersion> versions = read_versions(*store_, key, kDawn, SnapshotSelf);
    Vector<Event> steps;
    const StoredVersion* version = versions.begin();
    // A version that was adopted has no step, and its rank in its columns.
    const auto add_versions_before = [&](Time at) {
      for (; version != versions.end() && version->period.start < at; ++version) {
        if (steps.empty() || steps.back().at < version->period.start)
          steps.push_back(plain_event(version->period.start, version->row, false));
      }
    };
    for (const auto [at, rank] : ranks.all()) {
      if (at == kNever) break;
      add_versions_before(at);
      const auto in_force =
          std::ranges::upper_bound(versions, at, {}, [](const StoredVersion& v) { return v.period.end; });
      steps.push_back(plain_event(at, rank, in_force == versions.end() || !in_force->period.contains(at)));
    }
    add_versions_before(kNever);
    return steps;
  }

  // Most events come after all of their key's, and then only the last one's time matters.
  Vector<Event> read_stored(Row key, std::span<const Event> arrivals, bool may_be_closed) {
    RankStore ranks(table_, key);
    Vector<Event> stored;
    if (const std::optional<RankStore::Step> last = may_be_closed ? std::nullopt : ranks.until(kNever);
        last && last->at != kNever) {
      stored.push_back(plain_event(last->at, last->rank, false));
      if (count_plainly_before(stored, arrivals) > 0) return stored;
      stored.clear();
    }
    const Vector<Event> steps = read_steps(key, ranks);
    const std::size_t plain = may_be_closed ? 0 : count_plainly_before(steps, arrivals);
    Vector<LoggedEvent> log;
    if (plain < steps.size()) log = log_.events_between(key, steps[plain].at, steps.back().at);
    for (const Event& step : steps) {
      Vector<Event> events;
      for (const LoggedEvent& logged : core::equal_span(log, step.at, &LoggedEvent::at))
        events.push_back(event_of(logged));
      // The log outlives an undo, but the ranks do not.
      events.erase_if(
          [&](const Event& event) { return !event.is(core::kEventIsRead) && compare(event.position, step.rank) > 0; });
      events = core::order_stored(events, *this);
      // Snapshots whose clocks contradict their positions have no one order. If the key is absent, a deletion came
      // last.
      std::size_t reads = events.size();
      while (reads > 0 && events[reads - 1].is(core::kEventIsRead) && !events[reads - 1].is(core::kEventDeletes))
        --reads;
      if (step.is(core::kEventDeletes) && reads > 0 && events[reads - 1].is(core::kEventDeletes))
        std::rotate(&events[reads - 1], events.begin() + reads, events.end());
      const bool has_last =
          std::ranges::any_of(events, [&](const Event& event) { return compare(event.position, step.rank) == 0; }) ||
          (!events.empty() && events.back().is(core::kEventLacksPosition));
      if (!has_last) events.push_back(step);
      for (Event& event : events) {
        event.rank = step.rank;
        stored.push_back(event);
      }
    }
    return stored;
  }

  void order_key(Row key) {
    positions_ = {};
    Vector<Row> rows;
    Vector<Event> arrivals;
    Vector<Event> covered;
    for (Row row = key; row; row = sorter_.next() ? sorter_.keep() : Row{}) {
      CHECK_FOR_INTERRUPTS();
      const auto role = static_cast<Role>(DatumGetChar(extra(row, kRole)));
      const Time at{DatumGetInt64(extra(row, kAt))};
      if (role == Role::kCovered) covered.push_back(plain_event(at, row, false));
      if (role != Role::kEvent) continue;
      arrivals.push_back(
          event_of({row, at, DatumGetInt64(extra(row, kInstant)), static_cast<uint16>(DatumGetInt32(extra(row, kKind))),
                    DatumGetUInt64(extra(row, kHash)), DatumGetInt64(extra(row, kLine))}));
      arrivals.back().source = static_cast<std::int32_t>(rows.size());
      rows.push_back(row);
    }
    const Vector<Event> barriers = barriers_for(arrivals, !covered.empty());
    std::ranges::sort(covered, {}, &Event::at);
    const Vector<Event> stored = has_ranks_ ? read_stored(key, arrivals, !barriers.empty()) : without_ranks(covered);
    const Vector<Event> events = core::order_events(stored, arrivals, barriers, *this);
    give_all(key, events, rows);
  }

  // Of the rows that have one time and rank, a merge keeps the last. So that takes what it lacks from the others here.
  void give_all(Row key, std::span<const Event> events, std::span<const Row> rows) {
    const Event* before = nullptr;
    Datum staged_before = 0;
    for (const Event& event : events) {
      if (event.is_stored()) continue;
      Datum staged = event.is_barrier ? 0 : extra(rows[event.source], kStaged);
      if (staged != 0 && before != nullptr && before->at == event.at && compare(before->rank, event.rank) == 0)
        staged = events_.fill(staged, staged_before);
      give(key, event, staged);
      before = event.is(core::kEventDeletes) ? nullptr : &event;
      staged_before = staged;
    }
  }

  // Where only the versions are known, they go by their times.
  Vector<Event> without_ranks(Vector<Event> versions) const {
    for (Event& version : versions) {
      if (table_.sequence.empty()) version.kind |= core::kEventLacksPosition;
      version.instant -= 1;
    }
    return versions;
  }

  // The new ones, and those that a late event may come before.
  Vector<Event> barriers_for(std::span<const Event> arrivals, bool is_covered) {
    Vector<Event> found;
    const std::span<const Barriers::Barrier> all = barriers_.all();
    for (const Barriers::Barrier& barrier : all) {
      const auto may_precede = [&](const Event& event) {
        return event.is(core::kEventLacksPosition) || barrier.event.is(core::kEventLacksPosition)
                   ? event.instant <= barrier.event.instant
                   : events_.compare_positions(row_of(event.position), barrier.event.row) <= 0;
      };
      if (!(barrier.is_new && is_covered) && std::ranges::none_of(arrivals, may_precede)) continue;
      found.push_back(event_of(barrier.event));
      found.back().source = static_cast<std::int32_t>(&barrier - all.data());
      found.back().is_barrier = true;
    }
    return found;
  }

  void give(Row key, const Event& event, Datum staged) {
    const Row rank = row_of(event.rank);
    if (!event.is_dropped && event.is_barrier) events_.give_deletion(key, rank, event.at);
    if (!event.is_dropped && !event.is_barrier)
      events_.give(staged, event.rank != event.position ? rank : Row{}, event.at);
    if (event.is_repeat) return;
    const Row row = table_.copy(key);
    copy_values(table_.sequence, row_of(event.position), row);
    log_.add({row, event.at, event.instant, event.kind, event.hash, event.arrival});
  }

  const Table& table_;
  bool has_ranks_;
  StagedEvents events_;
  EventLog log_;
  Vector<LoggedEvent> marks_;
  Barriers barriers_;
  KeyChanges changes_;
  RowSorter sorter_;
  Store* store_ = nullptr;
  // Of the key at hand.
  Vector<Row> positions_;
};

}  // namespace

void order_events(const Table& table, Oid staging, const char* marker, FunctionCallInfo result) {
  Ordering(table, staging, marker, result).run();
}

}  // namespace zipper
