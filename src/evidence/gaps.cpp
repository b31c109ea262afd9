#include "evidence/gaps.h"

#include "evidence/batch.h"
#include "pg/release.h"
#include "records/ledger.h"

namespace zipper {
namespace {

BatchScan scan_gaps(Oid history) { return BatchScan::in_order(history, RecordKind::kGap); }

HistoryGap read_gap(const Batch& batch) { return {batch.first, batch.last, read_batch(batch).text(Field::kReason, 0)}; }

void move_ends(Oid history, std::span<const Batch> batches, TimestampTz until) {
  if (batches.empty()) return;
  CommandCounterIncrement();
  for (const Batch& batch : batches) {
    const HistoryGap gap = read_gap(batch);
    remove_batch(batch);
    record_gap(history, {gap.since, std::max(gap.since, until), gap.reason});
  }
}

// A restore of the data alone brings an earlier start than that of the empty history which it fills.
std::optional<TimestampTz> recorded_start(Oid history) {
  const Vector<Batch> starts = scan_gaps(history).first_to(DT_NOBEGIN).list();
  return starts.empty() ? std::nullopt : std::optional(starts.front().last);
}

// An older release recorded no start, but each of its histories began with a load.
std::optional<Time> first_load(const Table& history) {
  const std::optional<Batch> first = BatchScan::in_order(history.oid, RecordKind::kLoad).first();
  if (!first) return std::nullopt;
  const Load load = stored_load(history, first->last);
  return load.times && !load.is("erase") ? std::optional(load.times->first) : std::nullopt;
}

bool has_version_by(const Table& history, Time at) {
  Sql sql(relation_owner(history.oid), SECURITY_NOFORCE_RLS);
  const bool found = sql.run(psprintf("SELECT FROM %s WHERE %s <= $1 LIMIT 1", qualified_name(history.oid),
                                      quote_identifier(history.settings.start_column)),
                             {{history.calendar.type(), history.calendar.to_datum(at)}}) > 0;
  sql.close();
  return found;
}

// Whether the history's time `at` stands for a state from before the instant. A day stands for the state at its end.
bool precedes(const Table& history, Time at, TimestampTz instant) {
  if (TIMESTAMP_NOT_FINITE(instant)) return TIMESTAMP_IS_NOEND(instant);
  return at < history.calendar.time_of(instant);
}

const char* subject_of(const Table& history) {
  return OidIsValid(history.follows) ? get_rel_name(history.follows) : history.name;
}

void require_begun(const Table& history, Time at) {
  const std::optional<TimestampTz> start = recorded_start(history.oid);
  if (start ? !precedes(history, at, *start) : !OidIsValid(history.follows)) return;
  if (!start && (at >= first_load(history).value_or(kNever) || has_version_by(history, at))) return;
  if (start && TIMESTAMP_IS_NOEND(*start)) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("the first copy of table \"%s\" is unfinished", subject_of(history)),
            errhint("Its history is complete from the end of the copy."));
  }
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("table \"%s\" was not yet followed at %s", subject_of(history), history.calendar.text(at)),
          errhint("The view zipper_health shows since when its history is complete."));
}

}  // namespace

void record_gap(Oid history, const HistoryGap& gap) {
  Assert(gap.since <= gap.until);
  RecordSet record;
  record.set(Field::kReason, record.add_records(), gap.reason != nullptr ? gap.reason : "");
  insert_batch(history, {.kind = RecordKind::kGap, .first = gap.since, .last = gap.until}, record);
}

void open_gap(Oid history, TimestampTz since, const char* reason) {
  const auto is_same = [&](const HistoryGap& gap) { return reason != nullptr && strcmp(gap.reason, reason) == 0; };
  if (std::ranges::none_of(open_gaps(history), is_same)) record_gap(history, {since, DT_NOEND, reason});
}

bool close_gap(Oid history, TimestampTz until) {
  const Vector<Batch> open = scan_gaps(history).last_from(DT_NOEND).list();
  move_ends(history, open, until);
  return !open.empty();
}

void replace_open_gaps(Oid history, TimestampTz at, const char* reason) {
  Vector<Batch> open = scan_gaps(history).last_from(DT_NOEND).list();
  open.erase_if([](const Batch& batch) { return TIMESTAMP_IS_NOBEGIN(batch.first); });
  // They overlap, and so are listed as one.
  move_ends(history, open, at + 1);
  record_gap(history, {at, DT_NOEND, reason});
}

void move_own_gap_ends(Oid history, TimestampTz until) {
  Vector<Batch> own;
  BatchScan scan = scan_gaps(history).last_to(DT_NOEND - 1);
  while (const Batch* batch = scan.next()) {
    if (scan.is_own()) own.push_back(*batch);
  }
  scan.close();
  move_ends(history, own, until);
}

// Gaps overlap where two transactions have each opened one, or a dump was restored twice.
Vector<HistoryGap> list_gaps(Oid history) {
  Vector<Batch> batches = scan_gaps(history).list();
  std::ranges::sort(batches, {}, &Batch::first);
  const TimestampTz start = recorded_start(history).value_or(DT_NOBEGIN);
  Vector<HistoryGap> gaps;
  for (const Batch& batch : batches) {
    CHECK_FOR_INTERRUPTS();
    if (TIMESTAMP_IS_NOBEGIN(batch.first)) continue;
    if (!gaps.empty() && batch.first < gaps.back().until) {
      gaps.back().until = std::max(gaps.back().until, batch.last);
    } else if (batch.last > start) {
      gaps.push_back(read_gap(batch));
    }
  }
  return gaps;
}

Vector<HistoryGap> open_gaps(Oid history) {
  Vector<HistoryGap> gaps;
  for (const Batch& batch : scan_gaps(history).last_from(DT_NOEND).list()) gaps.push_back(read_gap(batch));
  return gaps;
}

std::optional<HistoryGap> find_open_gap(Oid history) {
  const Vector<HistoryGap> open = open_gaps(history);
  return open.empty() ? std::nullopt : std::optional(open.front());
}

std::optional<TimestampTz> history_start(const Table& history) {
  if (const std::optional<TimestampTz> start = recorded_start(history.oid)) return start;
  const std::optional<Time> loaded = first_load(history);
  return loaded ? std::optional(history.calendar.to_result(*loaded)) : std::nullopt;
}

Time pruned_before(const Table& table) {
  Time before = kDawn;
  // Queries go on before the extension's update, which makes the marks.
  if (awaits_update()) return before;
  for (const Batch& mark : scan_marks(table.oid, kPruneMark).list()) before = std::max(before, Time{mark.last});
  return before;
}

void refuse_pruned(const char* table, const char* before) {
  ereport(
      ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
      errmsg("the history of table \"%s\" before %s was pruned", table, before),
      errhint(
          "Only later times are complete. zipper_prune removed the earlier versions, or they left with a partition."));
}

void require_unpruned(const Table& table, Time at) {
  if (const Time before = pruned_before(table); at < before)
    refuse_pruned(subject_of(table), table.calendar.text(before));
}

// Plans hold the mark's time.
void mark_pruned(const Table& table, Period times) {
  const std::array both{times.start, times.end};
  record_times(table, kPruneMark, std::span(both).last(times.is_empty() ? 1 : 2));
  CacheInvalidateRelcacheByRelid(table.oid);
}

void unmark_pruned(const Table& table, Period times) {
  for (const Batch& mark : scan_marks(table.oid, kPruneMark).list()) {
    if (Period{Time{mark.first}, Time{mark.last}} != times) continue;
    CommandCounterIncrement();
    remove_batch(mark);
    return CacheInvalidateRelcacheByRelid(table.oid);
  }
}

std::optional<TimestampTz> complete_since(const Table& table) {
  const std::optional<TimestampTz> start = recorded_start(table.oid);
  const Vector<HistoryGap> gaps = list_gaps(table.oid);
  TimestampTz since = gaps.empty() ? start.value_or(DT_NOBEGIN) : gaps.back().until;
  if (TIMESTAMP_IS_NOEND(since)) return std::nullopt;
  Time known = pruned_before(table);
  if (!start && OidIsValid(table.follows)) known = std::max(known, first_load(table).value_or(kDawn));
  if (known != kDawn) since = std::max(since, table.calendar.to_result(known));
  return since;
}

void require_complete(const Table& history, Time at) {
  const Calendar& calendar = history.calendar;
  require_unpruned(history, at);
  require_begun(history, at);
  for (const Batch& batch : scan_gaps(history.oid).list()) {
    if (TIMESTAMP_IS_NOBEGIN(batch.first) || precedes(history, at, batch.first) || !precedes(history, at, batch.last))
      continue;
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("the history of table \"%s\" has a gap at %s", subject_of(history), calendar.text(at)),
            errdetail("Its reason is: %s.", read_gap(batch).reason),
            errhint("zipper_gaps lists the gaps. Choose a time outside them."));
  }
}

}  // namespace zipper
