#include "read/status.h"

#include "catalog/query.h"
#include "catalog/rights.h"
#include "evidence/crash_marker.h"
#include "read/in_force.h"
#include "records/ledger.h"

namespace zipper {
namespace {

struct MergeSummary {
  NullableDatum last_load = kNull;
  NullableDatum missing_days = kNull;
};

MergeSummary summarize_merges(const Table& table) {
  MergeSummary summary;
  Vector<DateADT> loaded;
  DateADT first = DATEVAL_NOEND;
  DateADT last = DATEVAL_NOBEGIN;
  // With the caller's snapshot, so that the ledger agrees with the rows that the caller sees.
  const Ledger ledger(table, GetActiveSnapshot());
  for (const Load* each : ledger.loads()) {
    const Load& load = *each;
    if (!load.is("merge") || load.undone) continue;
    if (summary.last_load.isnull || load.started_at > DatumGetTimestampTz(summary.last_load.value))
      summary.last_load = not_null(TimestampTzGetDatum(load.started_at));
    for (const DateADT day : load.days) {
      loaded.push_back(day);
      if (!load.dated || DATE_NOT_FINITE(day)) continue;
      first = std::min(first, day);
      last = std::max(last, day);
    }
  }
  std::ranges::sort(loaded);
  Vector<Datum> missing;
  for (DateADT day = first; day < last; ++day) {
    CHECK_FOR_INTERRUPTS();
    if (!std::ranges::binary_search(loaded, day)) missing.push_back(DateADTGetDatum(day));
  }
  summary.missing_days = not_null(array_parameter(DATEOID, missing).value);
  return summary;
}

}  // namespace

void list_loads(const Table& table, const ResultRows& result) {
  const Ledger ledger(table, GetActiveSnapshot());
  for (const Load* each : ledger.loads()) {
    const Load& load = *each;
    const Counts& counts = load.counts;

    result.add(
        {bigint_value(load.id), text_value(load.action),
         load.times && !load.is("erase") ? not_null(TimestampTzGetDatum(table.calendar.to_result(load.times->second)))
                                         : kNull,
         text_value(load.source), load.source != nullptr ? bigint_value(counts.source_rows) : kNull,
         bigint_value(counts.inserted), bigint_value(counts.updated), bigint_value(counts.deleted),
         bigint_value(counts.unchanged), text_value(load.role), not_null(TimestampTzGetDatum(load.started_at)),
         not_null(DirectFunctionCall2(timestamp_mi, TimestampTzGetDatum(load.microseconds), TimestampTzGetDatum(0))),
         not_null(BoolGetDatum(load.undone))});
  }
}

void report_status(const Table& table, const ResultRows& result) {
  // The ledger tells of rows that a policy may hide.
  const MergeSummary merges =
      may_read(table.oid) && !are_records_void(table) ? summarize_merges(table) : MergeSummary{};
  // A scheduled version is neither current nor closed.
  const char* start = column_sql("t", table.settings.start_column);
  const char* current = table.has_horizon() ? in_force_sql("t", "$1") : is_current_sql("t");
  const char* begun = table.has_horizon() ? psprintf("%s <= $1", start) : "true";
  const char* name = qualified_name(table.oid);
  // Apart from the other figures, the keys can be counted in the index, and need no state each.
  NullableDatum keys = kNull;
  read_rows(psprintf("SELECT count(*) FROM (SELECT DISTINCT %s FROM %s) keys", join_names(table.settings.key), name),
            {}, [&](Row row) { keys = row.get(0); });
  const char* statement = psprintf(
      R"(SELECT count(*), count(*) FILTER (WHERE %5$s), count(*) FILTER (WHERE %6$s), min(%2$s)::timestamptz,
                max(CASE WHEN %1$s THEN %2$s ELSE %3$s END)::timestamptz
         FROM %4$s t)",
      is_current_sql("t"), start, closed_at_sql(table.calendar, column_sql("t", table.settings.end_column)), name,
      current, begun);
  const Calendar& calendar = table.calendar;
  read_rows(statement, {{calendar.type(), calendar.to_datum(calendar.clock())}}, [&](Row row) {
    const int64 closed = DatumGetInt64(row.values[2]) - DatumGetInt64(row.values[1]);
    result.add({row.get(0), row.get(1), bigint_value(closed), keys, row.get(3), row.get(4), merges.last_load,
                merges.missing_days, kNull});
  });
}

}  // namespace zipper
