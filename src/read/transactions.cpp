// Each history counts its own changes by time. A sort then brings the counts of one time together:
//
//   orders:  10:01 +1    10:05 -2                10:01  {lines, orders}  +4
//   lines:   10:01 +3    10:03 ~1      becomes   10:03  {lines}          ~1
//                                                10:05  {orders}         -2
#include "read/transactions.h"

#include "catalog/query.h"
#include "catalog/streamed.h"
#include "evidence/gaps.h"
#include "read/changes.h"
#include "read/tables.h"

namespace zipper {
namespace {

// The fields of a count. The query of a history selects all but the last two.
enum Count : std::uint8_t { kAt, kActor, kNote, kInserted, kUpdated, kDeleted, kRelation, kPlace };
constexpr std::array<Oid, 8> kCountTypes{TIMESTAMPTZOID, TEXTOID, TEXTOID, INT8OID, INT8OID, INT8OID, OIDOID, INT4OID};

Oid relation_of(const Table& history) {
  if (OidIsValid(history.follows)) return history.follows;
  const Oid view = streamed_view(history.oid);
  return OidIsValid(view) ? view : history.oid;
}

// A history of local times keeps them in its own time zone, whatever the connection's.
TimestampTz instant_of(const Table& history, Time time) {
  pg_tm fields{};
  fsec_t fraction = 0;
  const bool is_local = history.calendar.type() == TIMESTAMPOID && !TIMESTAMP_NOT_FINITE(ticks(time)) &&
                        timestamp2tm(ticks(time), nullptr, &fields, &fraction, nullptr, nullptr) == 0;
  if (!is_local) return ticks(time);
  return ticks(time) + DetermineTimeZoneOffset(&fields, pg_tzset(history.settings.time_zone)) * USECS_PER_SEC;
}

// In the order of their names.
Vector<const Table*> readable_histories() {
  Vector<Oid> found;
  for_each_table(Access::kReadRows, [&](const Table& table) {
    if (!is_history(table)) return;
    if (keeps_transactions(table)) return found.push_back(table.oid);
    ereport(WARNING, errmsg("the changes of table \"%s\" are left out", get_rel_name(relation_of(table))),
            errdetail("The times of its history are too coarse to tell transactions apart."));
  });
  Vector<const Table*> histories;
  for (const Oid history : found) {
    if (const Table* table = find_table(history, AccessShareLock)) histories.push_back(table);
  }
  return histories;
}

void warn_of_gaps(const Table& history, TimestampTz from, TimestampTz to) {
  const auto is_met = [&](const HistoryGap& gap) { return gap.since <= to && gap.until > from; };
  if (std::ranges::none_of(list_gaps(history.oid), is_met)) return;
  ereport(WARNING, errmsg("the history of table \"%s\" has a gap in that time", get_rel_name(relation_of(history))),
          errdetail("What changed in a gap is listed as one transaction at its end."),
          errhint("zipper_gaps lists the gaps."));
}

const char* counts_sql(const Table& history) {
  const char* has_old = psprintf("%s IS NOT NULL", column_sql("o", history.settings.start_column));
  const char* has_new = psprintf("%s IS NOT NULL", column_sql("n", history.settings.start_column));
  const auto signature = [&](std::size_t opened, std::size_t closed) -> const char* {
    if (history.audit.empty()) return "NULL::text";
    return psprintf("CASE WHEN %s THEN %s ELSE %s END::text", has_new, column_sql("n", history.audit[opened].name),
                    column_sql("o", history.audit[closed].name));
  };
  return psprintf(R"(SELECT %1$s, %2$s, %3$s, count(*) FILTER (WHERE NOT %4$s), count(*) FILTER (WHERE %4$s AND %5$s),
                            count(*) FILTER (WHERE NOT %5$s)
                     %6$s GROUP BY 1, 2, 3)",
                  change_time_sql(history), signature(0, 2), signature(1, 3), has_old, has_new,
                  changes_between_sql(history));
}

// The sum of the counts of one time.
class Transaction {
 public:
  explicit Transaction(TimestampTz at) : at_(at) {}

  TimestampTz at() const { return at_; }

  void add(Row count) {
    if (!count.nulls[kActor]) actors_.push_back(TextDatumGetCString(count.values[kActor]));
    if (!count.nulls[kNote]) notes_.push_back(TextDatumGetCString(count.values[kNote]));
    if (relations_.empty() || relations_.back() != count.values[kRelation]) {
      relations_.push_back(count.values[kRelation]);
    }
    inserted_ += DatumGetInt64(count.values[kInserted]);
    updated_ += DatumGetInt64(count.values[kUpdated]);
    deleted_ += DatumGetInt64(count.values[kDeleted]);
  }

  void report(const ResultRows& result) const {
    result.add({not_null(TimestampTzGetDatum(at_)), distinct(actors_), distinct(notes_),
                not_null(array_parameter(REGCLASSOID, relations_).value), bigint_value(inserted_),
                bigint_value(updated_), bigint_value(deleted_)});
  }

 private:
  // A transaction may change its actor or its note midway.
  static NullableDatum distinct(std::span<const char*> texts) {
    if (texts.empty()) return kNull;
    const auto view = [](const char* text) { return std::string_view(text); };
    std::ranges::sort(texts, {}, view);
    const auto is_same = [&](const char* one, const char* other) { return view(one) == view(other); };
    const std::span<const char*> kept(texts.begin(), std::unique(texts.begin(), texts.end(), is_same));
    return text_value(join_sql(kept, ", ", [](const char* text) { return text; }));
  }

  TimestampTz at_;
  Names actors_;
  Names notes_;
  Vector<Datum> relations_;
  int64 inserted_ = 0;
  int64 updated_ = 0;
  int64 deleted_ = 0;
};

// Sorts counts by time, and then by the place of their table. It spills to disk past work_mem.
class CountSorter {
 public:
  CountSorter() {
    TupleDesc descriptor = CreateTemplateTupleDesc(kCountTypes.size());
    AttrNumber number = 0;
    for (const Oid type : kCountTypes) TupleDescInitEntry(descriptor, ++number, nullptr, type, -1, 0);
    std::array<AttrNumber, 2> fields{kAt + 1, kPlace + 1};
    std::array<Oid, 2> operators{lookup_type_cache(TIMESTAMPTZOID, TYPECACHE_LT_OPR)->lt_opr, Int4LessOperator};
    std::array<Oid, 2> collations{};
    std::array<bool, 2> nulls_first{};
    sort_ = tuplesort_begin_heap(descriptor, fields.size(), fields.data(), operators.data(), collations.data(),
                                 nulls_first.data(), work_mem, nullptr, TUPLESORT_NONE);
    input_ = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual);
    output_ = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple);
  }

  void add_history(const Table& history, int place, Time from, Time to) const {
    const Calendar& calendar = history.calendar;
    const Oid relation = relation_of(history);
    read_rows(counts_sql(history),
              {{calendar.type(), calendar.to_datum(from)}, {calendar.type(), calendar.to_datum(to)}},
              [&](Row selected) {
                const Row count = make_row(kCountTypes.size());
                for (int field = kActor; field <= kDeleted; ++field) count.set(field, selected.get(field));
                const TimestampTz at = instant_of(history, calendar.from_datum(selected.values[kAt]));
                count.set(kAt, not_null(TimestampTzGetDatum(at)));
                count.set(kRelation, not_null(ObjectIdGetDatum(relation)));
                count.set(kPlace, not_null(Int32GetDatum(place)));
                store_row(input_, count);
                tuplesort_puttupleslot(sort_, input_);
              });
  }

  void report(const ResultRows& result) const {
    tuplesort_performsort(sort_);
    MemoryContext scratch = make_context();
    for (Row count = next(); count;) {
      in_scratch(scratch, [&] {
        Transaction transaction(DatumGetTimestampTz(count.values[kAt]));
        for (; count && DatumGetTimestampTz(count.values[kAt]) == transaction.at(); count = next()) {
          transaction.add(count);
        }
        transaction.report(result);
      });
    }
    tuplesort_end(sort_);
  }

 private:
  Row next() const { return tuplesort_gettupleslot(sort_, true, false, output_, nullptr) ? row_of(output_) : Row{}; }

  Tuplesortstate* sort_;
  TupleTableSlot* input_;
  TupleTableSlot* output_;
};

}  // namespace

bool is_history(const Table& table) { return OidIsValid(table.follows) || table.settings.stream != nullptr; }

bool keeps_transactions(const Table& history) { return history.calendar.step() == 1; }

Time changes_pruned_until(const Table& history, TimestampTz to) {
  const Time before = pruned_before(history);
  // A table that was tracked before it became a history may have versions from before its first load.
  const bool was_made_as_history = history.settings.follows_security || history.settings.stream != nullptr;
  const std::optional<TimestampTz> start = was_made_as_history ? history_start(history) : std::nullopt;
  if (!start || TIMESTAMP_NOT_FINITE(*start)) return before;
  const Time first = history.calendar.time_of(*start);
  return std::min(before, history.calendar.time_of(to)) < first ? kDawn : before;
}

void list_transactions(TimestampTz from, TimestampTz to, const ResultRows& result) {
  const Vector<const Table*> histories = readable_histories();
  if (TIMESTAMP_IS_NOBEGIN(from)) {
    for (const Table* history : histories)
      from = std::max(from, instant_of(*history, changes_pruned_until(*history, to)));
    // If nothing up to `to` is complete, the prune is reported below.
    from = std::min(from, to);
  }
  const CountSorter sorter;
  MemoryContext scratch = make_context();
  int place = 0;
  for (const Table* history : histories) {
    in_scratch(scratch, [&] {
      const Calendar& calendar = history->calendar;
      if (changes_pruned_until(*history, to) != kDawn) require_unpruned(*history, calendar.time_of(from));
      warn_of_gaps(*history, from, to);
      // A query refuses a time before the prune, even one before the history began.
      const Time first = std::max(calendar.time_of(from), pruned_before(*history));
      if (first <= calendar.time_of(to)) sorter.add_history(*history, place++, first, calendar.time_of(to));
    });
  }
  sorter.report(result);
}

void list_transaction(TimestampTz at, const ResultRows& result) {
  MemoryContext scratch = make_context();
  for (const Table* history : readable_histories()) {
    in_scratch(scratch, [&] { list_transaction(*history, at, result); });
  }
}

void list_transaction(const Table& history, TimestampTz at, const ResultRows& result) {
  Assert(keeps_transactions(history) && !TIMESTAMP_NOT_FINITE(at));
  const Time time = history.calendar.time_of(at);
  if (changes_pruned_until(history, at) != kDawn) require_unpruned(history, time + -1);
  if (time <= pruned_before(history)) return;
  const NullableDatum relation = not_null(ObjectIdGetDatum(relation_of(history)));
  read_changes(history, time + -1, time, [&](Row row) {
    result.add({relation, row.get(1), row.get(2), row.get(3), row.get(4), row.get(5)});
  });
}

}  // namespace zipper
