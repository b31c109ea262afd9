#include "cdc/staged_events.h"

#include "catalog/composite.h"
#include "catalog/query.h"
#include "pg/attempt.h"
#include "pg/types.h"
#include "sequence/order.h"

namespace zipper {
namespace {

// A subtransaction for each row would cost more than reading it.
constexpr std::size_t kRowsInAttempt = 1000;

uint64 hash_of(std::string_view bytes, uint64 seed) {
  return hash_bytes_extended(reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()),
                             seed);
}

}  // namespace

StagedEvents::StagedEvents(const Table& table, Oid relation, const char* marker, FunctionCallInfo result)
    : table_(table),
      relation_(relation),
      descriptor_(lookup_rowtype_tupdesc_copy(get_rel_type_id(relation), -1)),
      marker_(marker != nullptr ? CStringGetTextDatum(marker) : 0),
      result_(reinterpret_cast<ReturnSetInfo*>(result->resultinfo)),
      time_(require(core::kEventTimeColumn, TIMESTAMPTZOID)),
      deletes_(require(core::kEventDeletesColumn, BOOLOID)),
      kind_(require(core::kEventKindColumn, INT4OID)) {
  const auto bind_column = [&](const Column& column) {
    return bind(column.name, table.attribute(column.index).atttypid, table.attribute(column.index).atttypmod,
                column.index);
  };
  for (const KeyColumn& column : table.key.columns()) keys_.push_back(bind_column(column));
  for (const Column& column : table.sequence) positions_.push_back(bind_column(column));
  if (positions_.empty()) positions_.push_back(bind(core::kEventPositionColumn, NUMERICOID, -1, table.width()));
  for (int column = 0; column < descriptor_->natts; ++column) {
    const auto is_it = [&](const Bound& bound) { return bound.from == column; };
    const FormData_pg_attribute& attribute = *TupleDescAttr(descriptor_, column);
    if (attribute.atttypid == TEXTOID && std::ranges::none_of(keys_, is_it) && std::ranges::none_of(positions_, is_it))
      values_.push_back(column);
  }
}

int StagedEvents::require(const char* name, Oid type) const {
  const int column = find_column(descriptor_, name);
  if (column == kNoColumn || TupleDescAttr(descriptor_, column)->atttypid != type) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("the events have no column \"%s\" of type %s", name, format_type_be(type)));
  }
  return column;
}

StagedEvents::Bound StagedEvents::bind(const char* name, Oid type, int32 modifier, int to) {
  const int from = require(name, TEXTOID);
  return {from, to, Cast(*TupleDescAttr(descriptor_, from), type, modifier, casts_), output_function(type)};
}

int StagedEvents::compare_positions(Row left, Row right) const {
  if (!table_.sequence.empty()) return compare_ranks(table_, left, right);
  return compare_sequence_values(NUMERICOID, left.get(table_.width()), right.get(table_.width()));
}

LoggedEvent StagedEvents::keep(const LoggedEvent& event, MemoryContext context) const {
  return in_context(context, [&] {
    LoggedEvent kept = event;
    kept.row = make_event_row();
    for (const Vector<Bound>& columns : {keys_, positions_}) {
      for (const Bound& column : columns) {
        const Column numeric{column.to, nullptr, ColumnKind::kSequence, -1, false};
        kept.row.set(column.to, (column.to < table_.width() ? table_.columns[column.to] : numeric).clone(event.row));
      }
    }
    return kept;
  });
}

Row StagedEvents::stored_position(Row row) const {
  const Row position = make_event_row();
  for (const Column& column : table_.sequence) position.set(column.index, column.clone(row));
  if (table_.sequence.empty()) position.set(table_.width(), not_null(NumericGetDatum(int64_to_numeric(-1))));
  return position;
}

const Column* StagedEvents::column_of(int from) const {
  return table_.find_column(NameStr(TupleDescAttr(descriptor_, from)->attname));
}

bool StagedEvents::is_marker(Row staged, int from) const {
  return has_marker() && !staged.nulls[from] && datum_image_eq(staged.values[from], marker_, false, -1);
}

Row StagedEvents::unpack(Datum staged) const { return row_of_record(staged, descriptor_); }

std::optional<StagedEvent> StagedEvents::read(Datum staged) const {
  const Row from = unpack(staged);
  if (from.nulls[time_] || from.nulls[kind_]) return std::nullopt;
  const TimestampTz instant = DatumGetTimestampTz(from.values[time_]);
  StagedEvent event{{make_event_row(), table_.calendar.from_argument(instant), instant,
                     static_cast<uint16>(DatumGetInt32(from.values[kind_]))},
                    staged};
  if (TIMESTAMP_NOT_FINITE(instant) || event.at > table_.calendar.latest_writable()) return std::nullopt;
  for (const Vector<Bound>& columns : {event.is(core::kEventTruncates) ? Vector<Bound>() : keys_, positions_}) {
    for (const Bound& column : columns) {
      if (from.nulls[column.from]) return std::nullopt;
      event.row.set(column.to, column.cast.apply(from.get(column.from)));
    }
  }
  // The sum does not depend on the order of the columns, nor on those that only other rows have.
  event.hash = (event.kind & core::kEventDeletes) + 2 * (DatumGetUInt32(from.values[kind_]) >> core::kEventDigestShift);
  for (const int column : values_) {
    if (from.nulls[column]) continue;
    const text* value = DatumGetTextPP(from.values[column]);
    event.hash += hash_of({VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value)},
                          hash_of(NameStr(TupleDescAttr(descriptor_, column)->attname), 0));
    event.lacks_values = event.lacks_values || is_marker(from, column);
  }
  return event;
}

void StagedEvents::scan(uint16 kinds, Callback<const StagedEvent&> visit) {
  MemoryContext scratch = make_context();
  const std::span staged(make_array<Datum>(kRowsInAttempt), kRowsInAttempt);
  const std::span events(make_array<std::optional<StagedEvent>>(kRowsInAttempt), kRowsInAttempt);
  const std::span places(make_array<StagedPlace>(kRowsInAttempt), kRowsInAttempt);
  int64 line = 0;
  std::size_t count = 0;
  std::size_t bytes = 0;
  const auto flush = [&] {
    std::ranges::fill(events.first(count), std::nullopt);
    attempt_each(count,
                 [&](std::size_t index) { events[index] = in_context(scratch, [&] { return read(staged[index]); }); });
    in_scratch(scratch, [&] {
      for (std::size_t index = 0; index < count; ++index) {
        if (events[index]) {
          events[index]->place = places[index];
          visit(*events[index]);
        } else if (kinds == 0) {
          const Row row = unpack(staged[index]);
          tuplestore_putvalues(result_->setResult, result_->setDesc, row.values, row.nulls);
        }
      }
    });
    count = bytes = 0;
  };
  Relation heap = table_open(relation_, AccessShareLock);
  TableScanDesc rows = table_beginscan_strat(heap, snapshot_, 0, nullptr, true, false);
  TupleTableSlot* slot = table_slot_create(heap, nullptr);
  while (table_scan_getnextslot(rows, ForwardScanDirection, slot)) {
    CHECK_FOR_INTERRUPTS();
    bool is_null = false;
    const Datum kind = slot_getattr(slot, kind_ + 1, &is_null);
    if (kinds != 0 && (is_null || (DatumGetInt32(kind) & kinds) == 0)) continue;
    staged[count] = in_context(scratch, [&] { return ExecFetchSlotHeapTupleDatum(slot); });
    places[count] = {++line, slot->tts_tid};
    bytes += VARSIZE(DatumGetPointer(staged[count]));
    if (++count == kRowsInAttempt || bytes > static_cast<std::size_t>(work_mem) * 1024) flush();
  }
  flush();
  ExecDropSingleTupleTableSlot(slot);
  table_endscan(rows);
  table_close(heap, NoLock);
  MemoryContextDelete(scratch);
}

Datum StagedEvents::fetch(StagedPlace place) const {
  Relation heap = table_open(relation_, AccessShareLock);
  TupleTableSlot* slot = table_slot_create(heap, nullptr);
  if (!table_tuple_fetch_row_version(heap, &place.tid, snapshot_, slot)) elog(ERROR, "a staged event has gone");
  const Datum staged = ExecFetchSlotHeapTupleDatum(slot);
  ExecDropSingleTupleTableSlot(slot);
  table_close(heap, NoLock);
  return staged;
}

NullableDatum StagedEvents::spell(const Bound& bound, Row row) const {
  return row.nulls[bound.to] ? kNull : text_value(OidOutputFunctionCall(bound.output, row.values[bound.to]));
}

void StagedEvents::give(Row staged, Row key, Row rank, Time at) const {
  for (const Bound& column : key ? keys_ : Vector<Bound>()) staged.set(column.from, spell(column, key));
  for (const Bound& column : rank ? positions_ : Vector<Bound>()) staged.set(column.from, spell(column, rank));
  staged.set(time_, not_null(TimestampTzGetDatum(table_.calendar.to_result(at))));
  tuplestore_putvalues(result_->setResult, result_->setDesc, staged.values, staged.nulls);
}

void StagedEvents::give(Datum staged, Row rank, Time at) const { give(unpack(staged), {}, rank, at); }

void StagedEvents::give_deletion(Row key, Row rank, Time at) const {
  const Row staged = make_row(descriptor_->natts);
  staged.set(deletes_, not_null(BoolGetDatum(true)));
  give(staged, key, rank, at);
}

bool StagedEvents::lacks_values(Datum staged) const {
  const Row row = unpack(staged);
  return std::ranges::any_of(values_, [&](int from) { return is_marker(row, from); });
}

std::span<const int> StagedEvents::lacking_columns(Datum staged) const {
  const Row row = unpack(staged);
  Vector<int> columns;
  for (const int from : values_) {
    if (const Column* column = is_marker(row, from) ? column_of(from) : nullptr) columns.push_back(column->index);
  }
  return columns;
}

Datum StagedEvents::without(Datum staged, std::span<const int> columns) const {
  const Row row = unpack(staged);
  for (const int from : has_marker() ? values_ : Vector<int>()) {
    const Column* column = column_of(from);
    if (column != nullptr && std::ranges::count(columns, column->index) > 0) row.set(from, not_null(marker_));
  }
  return HeapTupleGetDatum(heap_form_tuple(descriptor_, row.values, row.nulls));
}

Datum StagedEvents::fill(Datum staged, Datum lender) const {
  const Row row = unpack(staged);
  const Row lent = unpack(lender);
  for (const int column : values_) {
    if (is_marker(row, column)) row.set(column, lent.get(column));
  }
  return HeapTupleGetDatum(heap_form_tuple(descriptor_, row.values, row.nulls));
}

Datum StagedEvents::as_staged(Row row, Callback<const Column&, bool&> ask) const {
  const Row staged = make_row(descriptor_->natts);
  staged.set(deletes_, not_null(BoolGetDatum(false)));
  for (const Vector<Bound>& columns : {keys_, table_.sequence.empty() ? Vector<Bound>() : positions_}) {
    for (const Bound& column : columns) staged.set(column.from, spell(column, row));
  }
  for (const int from : values_) {
    const Column* column = column_of(from);
    if (column == nullptr) continue;
    staged.set(from, spell({from, column->index, {}, output_function(table_.attribute(column->index).atttypid)}, row));
    bool is_lacking = false;
    ask(*column, is_lacking);
    if (is_lacking && has_marker()) staged.set(from, not_null(marker_));
  }
  return HeapTupleGetDatum(heap_form_tuple(descriptor_, staged.values, staged.nulls));
}

}  // namespace zipper
