#include "rejects/rejects.h"

#include "catalog/row_json.h"
#include "core/staged_columns.h"
#include "pg/attempt.h"
#include "records/ledger.h"
#include "records/writer.h"
#include "store/row_sorter.h"

namespace zipper {
namespace {

// In the tuplestore they follow the key's columns.
enum Extra : std::uint8_t { kAt, kReason, kData, kExtras };

TupleDesc describe_rows(const Table& table) {
  TupleDesc descriptor = CreateTemplateTupleDesc(static_cast<int>(table.key.columns().size()) + kExtras);
  AttrNumber number = 0;
  for (const KeyColumn& column : table.key.columns())
    TupleDescInitEntry(descriptor, ++number, nullptr, column.base_type, -1, 0);
  for (const Oid type : {INT8OID, TEXTOID, JSONBOID}) TupleDescInitEntry(descriptor, ++number, nullptr, type, -1, 0);
  return descriptor;
}

BatchScan scan_rejects(const Table& table, Snapshot snapshot) {
  return BatchScan::in_order(table.oid, RecordKind::kReject, snapshot);
}

// The loads from the oldest with a rejected row on, or nullptr if there is none.
const Ledger* ledger_of_rejects(const Table& table, Snapshot snapshot) {
  const std::optional<Batch> oldest = scan_rejects(table, snapshot).first();
  return oldest ? make<Ledger>(table, snapshot, oldest->last) : nullptr;
}

// Those that are not taken back, in no order within a load.
void for_each_reject(const Table& table, Snapshot snapshot, Callback<int64, const RecordReader&, std::size_t> visit) {
  const Ledger* ledger = ledger_of_rejects(table, snapshot);
  if (ledger == nullptr) return;
  scan_rejects(table, snapshot).for_each([&](const Batch& batch, RecordSet& records) {
    const RecordReader reader(table, records);
    for (std::size_t record = 0; record < reader.size(); ++record) {
      if (ledger->taken_back_by(batch.last, reader.time(record)) == 0) visit(batch.last, reader, record);
    }
  });
}

void remove_rejects(const Table& table, Callback<int64, Time, bool&> removes) {
  BatchRewriter rewriter(table);
  MemoryContext scratch = make_context();
  for (const Batch& batch : scan_rejects(table, SnapshotSelf).list()) {
    in_scratch(scratch, [&] {
      rewriter.filter(batch, read_batch(batch), [&](const RecordReader& reader, std::size_t record, bool& is_removed) {
        removes(batch.last, reader.time(record), is_removed);
      });
    });
  }
  MemoryContextDelete(scratch);
  rewriter.close();
}

}  // namespace

ErrorData* bad_data_in(Callback<> work) {
  MemoryContext context = CurrentMemoryContext;
  ErrorData* volatile error = nullptr;
  PG_TRY();
  { run_and_undo(work); }
  PG_CATCH();
  {
    if (!is_about_bad_data(geterrcode())) PG_RE_THROW();
    MemoryContextSwitchTo(context);
    error = CopyErrorData();
    FlushErrorState();
  }
  PG_END_TRY();
  return error;
}

void refuse_further_rejects(Fault fault, int64 limit) {
  ereport(ERROR, errcode(fault.sqlstate), errmsg("%s", fault.reason),
          errdetail("The source has more bad rows than the " INT64_FORMAT " that may be set aside.", limit),
          errhint("Mend the source, or raise max_rejected."));
}

void report_rejects(const RejectTally& tally, bool are_stored) {
  if (tally.count == 0) return;
  ereport(NOTICE,
          errmsg_plural(INT64_FORMAT " row was rejected", INT64_FORMAT " rows were rejected", tally.count, tally.count),
          errdetail("The first: %s.", tally.first.reason), are_stored ? errhint("zipper_rejects lists them.") : 0);
}

void Rejects::add(Fault fault, Datum source_row, Row key, std::optional<Time> at) {
  if (++tally_.count > limit_) refuse_further_rejects(fault, limit_);
  if (rows_ == nullptr) {
    in_context(context_, [&] {
      descriptor_ = describe_rows(table_);
      rows_ = tuplestore_begin_heap(false, false, work_mem);
      tally_.first = {fault.sqlstate, pstrdup(fault.reason)};
    });
  }
  const Row row = make_row(descriptor_->natts);
  const Row extras{row.values + descriptor_->natts - kExtras, row.nulls + descriptor_->natts - kExtras};
  int place = 0;
  for (const KeyColumn& column : key ? table_.key.columns() : std::span<const KeyColumn>())
    row.set(place++, key.get(column.index));
  if (at) extras.set(kAt, bigint_value(ticks(*at)));
  extras.set(kReason, text_value(fault.reason));
  extras.set(kData, not_null(DirectFunctionCall2(jsonb_delete, row_json(source_row),
                                                 CStringGetTextDatum(core::kFaultColumn))));
  tuplestore_putvalues(rows_, descriptor_, row.values, row.nulls);
}

void Rejects::store(int64 load_id, Time at) {
  RecordWriter writer(table_, RecordKind::kReject);
  TupleTableSlot* slot = MakeSingleTupleTableSlot(descriptor_, &TTSOpsMinimalTuple);
  const Row key = make_row(table_.width());
  int64 parts = 0;
  for (int64 number = 0; tuplestore_gettupleslot(rows_, true, false, slot); ++number) {
    CHECK_FOR_INTERRUPTS();
    const Row row = row_of(slot);
    int place = 0;
    for (const KeyColumn& column : table_.key.columns()) key.set(column.index, row.get(place++));
    writer.add(key, table_.key.null_column(key) == nullptr ? table_.key.all() : 0);
    writer.set(Field::kPlace, number);
    writer.set(Field::kAt, row.nulls[place + kAt] ? ticks(at) : DatumGetInt64(row.values[place + kAt]));
    writer.set(Field::kReason, TEXTOID, row.values[place + kReason]);
    writer.set(Field::kData, JSONBOID, row.values[place + kData]);
    if (writer.is_full()) writer.flush(++parts, load_id);
  }
  writer.flush(++parts, load_id);
  ExecDropSingleTupleTableSlot(slot);
}

void Rejects::close(std::optional<int64> load_id, Time at) {
  if (rows_ == nullptr) return;
  if (load_id) store(*load_id, at);
  tuplestore_end(rows_);
  report_rejects(tally_, load_id.has_value());
}

void list_rejects(const Table& table, const ResultRows& result) {
  RowSorter rows(table, 0, {INT8OID, INT8OID, TEXTOID, JSONBOID}, 2);
  const int load = table.width();
  const Row no_key = make_row(table.width());
  for_each_reject(table, GetActiveSnapshot(), [&](int64 id, const RecordReader& reader, std::size_t record) {
    const std::optional<Datum> reason = reader.records().value(Field::kReason, record, TEXTOID);
    const std::optional<Datum> data = reader.records().value(Field::kData, record, JSONBOID);
    if (!reason || !data) return;
    const Row row = rows.start(no_key);
    int place = load;
    for (const Datum value :
         {Int64GetDatum(id), Int64GetDatum(reader.records().number(Field::kPlace, record)), *reason, *data})
      row.set(place++, not_null(value));
    rows.add();
  });
  rows.for_each_key([&](Row first) {
    for (Row row = first; row; row = rows.next()) result.add({row.get(load), row.get(load + 2), row.get(load + 3)});
  });
  rows.close();
}

void visit_rejected_keys(const Table& table, Time after, Callback<Row, Time> visit) {
  const Row key = make_row(table.width());
  for_each_reject(table, SnapshotSelf, [&](int64 /*load*/, const RecordReader& reader, std::size_t record) {
    if (reader.time(record) > after && reader.read_key(record, key) == table.key.all()) visit(key, reader.time(record));
  });
}

void forget_rejects(const Table& table, Time first, Time last) {
  remove_rejects(table, [&](int64 /*load*/, Time at, bool& removes) { removes = at >= first && at <= last; });
}

void sweep_rejects(const Table& table, int64 by) {
  const Ledger* ledger = ledger_of_rejects(table, SnapshotSelf);
  if (ledger == nullptr) return;
  remove_rejects(table, [&](int64 load, Time at, bool& removes) {
    const int64 taken_by = ledger->taken_back_by(load, at);
    removes = taken_by != 0 && taken_by <= by;
  });
}

}  // namespace zipper
