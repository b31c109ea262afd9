#include "cdc/order.h"

#include "catalog/query.h"
#include "cdc/barriers.h"
#include "cdc/key_changes.h"
#include "core/sorted.h"
#include "read/in_force.h"
#include "read/key_sql.h"
#include "records/upkeep.h"
#include "sequence/rank_store.h"
#include "store/reader.h"
#include "store/row_sorter.h"

namespace zipper {
namespace {

using core::Event;
using core::RankId;

// What a sorted row is for its key: an event, one of a former key, or only a sign that a barrier may close the key.
enum class Role : char { kEvent, kLender, kCovered };
enum Extra : std::uint8_t { kPosition, kLine, kRole, kAt, kInstant, kKind, kHash, kStaged, kHeir };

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
                {NUMERICOID, INT8OID, CHAROID, INT8OID, INT8OID, INT4OID, INT8OID, events_.row_type(), INT8OID}, 0) {}

  void run() {
    // The wait for the lock may have been for another load.
    PushActiveSnapshot(GetTransactionSnapshot());
    if (has_ranks_) refile_records(table_);
    events_.scan(0, [&](const StagedEvent& event) {
      if (event.is(core::kEventTruncates)) return;
      add(event, event.row, Role::kEvent);
      if (!event.is(core::kEventDeletes)) lend(event, event.row);
    });
    for (const KeyChanges::Change& change : changes_.all()) {
      if (change.is_new && change.old_key) lend_version(change);
    }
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

  void add(const StagedEvent& event, Row key, Role role, int64 heir = 0) {
    const Row row = sorter_.start_with_key(key);
    copy_values(table_.sequence, event.row, row);
    int extra = table_.width();
    if (table_.sequence.empty()) row.set(extra, event.row.get(extra));
    for (const Datum value : {Int64GetDatum(sorter_.size()), CharGetDatum(static_cast<char>(role)),
                              Int64GetDatum(ticks(event.at)), Int64GetDatum(event.instant), Int32GetDatum(event.kind),
                              UInt64GetDatum(event.hash), event.staged, Int64GetDatum(heir)}) {
      row.set(++extra, not_null(value));
    }
    sorter_.add();
  }

  // `after` has the key that the values were of, and a position at which it had them.
  void lend(const StagedEvent& event, Row after) {
    changes_.for_each_heir(after, [&](const KeyChanges::Change& heir) {
      add(event, heir.creation.row, Role::kLender, &heir - changes_.all().data());
    });
  }

  // The old key's last version before the change stands for the events of earlier loads.
  void lend_version(const KeyChanges::Change& change) {
    Vector<Parameter> key;
    const char* is_key = has_key_sql(table_, "t", change.old_key, key);
    std::optional<StagedEvent> last;
    MemoryContext context = CurrentMemoryContext;
    read_versions_where(
        psprintf("%s ORDER BY %s", is_key, column_sql("t", table_.settings.start_column)), key, [&](Row version) {
          if (!table_.sequence.empty() && events_.compare_positions(version, change.creation.row) >= 0) return;
          in_context(context, [&] {
            last = {events_.keep({version, change.creation.at, 0, 0}, context), events_.as_staged(version)};
            if (table_.sequence.empty()) last->row.set(table_.width(), not_null(NumericGetDatum(int64_to_numeric(-1))));
          });
        });
    if (!last) return;
    add(*last, change.creation.row, Role::kLender, &change - changes_.all().data());
    lend(*last, change.creation.row);
  }

  void read_versions_where(const char* condition, std::span<const Parameter> parameters, Callback<Row> visit) const {
    const char* columns = join_sql(table_.columns, ", ", [](const Column& column) {
      return column.kind == ColumnKind::kDropped ? "NULL" : column_sql("t", column.name);
    });
    read_rows(psprintf("SELECT %s, NULL FROM %s t WHERE %s", columns, qualified_name(table_.oid), condition),
              parameters, visit);
  }

  void add_covered_keys(Time from) {
    const std::array times{time_parameter(table_.calendar.to_result(from)), time_parameter(DT_NOEND)};
    read_versions_where(in_force_sql("t", "$1", "$2"), times, [&](Row version) {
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
    Vector<Row> lenders;
    Vector<Event> arrivals;
    Vector<Event> covered;
    for (Row row = key; row; row = sorter_.next() ? sorter_.keep() : Row{}) {
      CHECK_FOR_INTERRUPTS();
      const auto role = static_cast<Role>(DatumGetChar(extra(row, kRole)));
      const Time at{DatumGetInt64(extra(row, kAt))};
      if (role == Role::kCovered) covered.push_back(plain_event(at, row, false));
      if (role == Role::kLender) lenders.push_back(row);
      if (role != Role::kEvent) continue;
      arrivals.push_back(
          event_of({row, at, DatumGetInt64(extra(row, kInstant)), static_cast<uint16>(DatumGetInt32(extra(row, kKind))),
                    DatumGetUInt64(extra(row, kHash)), DatumGetInt64(extra(row, kLine))}));
      arrivals.back().source = static_cast<std::int32_t>(rows.size());
      rows.push_back(row);
    }
    const Vector<Event> barriers = barriers_for(arrivals, !covered.empty());
    std::ranges::sort(covered, {}, &Event::at);
    const Vector<Event> stored =
        has_ranks_ ? read_stored(key, arrivals, !barriers.empty() || !lenders.empty()) : without_ranks(covered);
    const Vector<Event> events = core::order_events(stored, arrivals, barriers, *this);
    std::ranges::sort(lenders, [&](Row left, Row right) { return events_.compare_positions(left, right) > 0; });
    for (const Row lender : lenders) give_lender(key, lender, events, rows);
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

  // The latest lender comes first. A loser's values would not get past the key's own events of that time, as when two
  // keys swap. They then go straight into the creation.
  void give_lender(Row key, Row lender, std::span<const Event> events, std::span<const Row> rows) {
    const Row position = changes_.all()[DatumGetInt64(extra(lender, kHeir))].creation.row;
    const auto creation = std::ranges::find_if(events, [&](const Event& event) {
      return !event.is(core::kEventDeletes) && events_.compare_positions(row_of(event.position), position) == 0;
    });
    if (creation == events.end()) return;
    const auto is_in_the_way = [&](const Event& other) {
      return other.at == creation->at && !other.is_barrier && !other.is(core::kEventLacksPosition) &&
             events_.compare_positions(lender, row_of(other.position)) < 0 &&
             events_.compare_positions(row_of(other.position), position) < 0;
    };
    if (std::none_of(events.begin(), creation, is_in_the_way))
      return events_.give(extra(lender, kStaged), key, lender, creation->at);
    const auto arrived = std::find_if(creation, events.end(), [&](const Event& event) {
      return !event.is_stored() && compare(event.position, creation->position) == 0;
    });
    if (arrived == events.end()) {
      ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
              errmsg("an event has a value that key %s lacked when it took over another key's row",
                     table_.key.describe(key)),
              errhint("Load the event together with the one that created that key."));
    }
    Datum& staged = rows[arrived->source].values[table_.width() + kStaged];
    staged = events_.fill(staged, extra(lender, kStaged));
  }

  void give(Row key, const Event& event, Datum staged) {
    const Row rank = row_of(event.rank);
    if (!event.is_dropped && event.is_barrier) events_.give_deletion(key, rank, event.at);
    if (!event.is_dropped && !event.is_barrier)
      events_.give(staged, {}, event.rank != event.position ? rank : Row{}, event.at);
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
