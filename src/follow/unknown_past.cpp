#include "follow/unknown_past.h"

#include "follow/differences.h"
#include "follow/source_heap.h"
#include "records/ledger.h"
#include "records/writer.h"

namespace zipper {
namespace {

void add_mark(RecordWriter& writer, const Table& history, Row key) {
  writer.add(key, history.key.all());
  writer.set(Field::kAt, history.calendar.clock());
  writer.set(Field::kTag, 1);
  if (writer.is_full()) writer.flush();
}

}  // namespace

void mark_unknown_past(const Table& history, Row key) {
  RecordWriter writer(history, RecordKind::kEvidence, history.key.all());
  add_mark(writer, history, key);
  writer.flush();
}

void mark_rows_without_version(const Table& history, bool may_have_new_rows) {
  const auto has_erased = [](const Load* load) { return load->is("erase") && load->counts.deleted > 0; };
  if (std::ranges::none_of(Ledger(history, SnapshotSelf).loads(), has_erased)) return;
  Store store(history, AccessShareLock);
  RecordWriter writer(history, RecordKind::kEvidence, history.key.all());
  scan_source(
      history, SnapshotSelf,
      [&](Row row) {
        if (history.key.null_column(row) == nullptr && current_version(store, row, SnapshotSelf) == nullptr)
          add_mark(writer, history, row);
      },
      may_have_new_rows);
  writer.flush();
  store.close();
}

void for_each_unknown_past(const Table& history, Callback<Row> visit) {
  const Row key = make_row(history.width());
  BatchScan scan = BatchScan::in_order(history.oid, RecordKind::kEvidence);
  scan.for_each([&](const Batch& batch, RecordSet& records) {
    if (batch.mask != history.key.all()) return;
    const RecordReader reader(history, records);
    for (std::size_t record = 0; record < reader.size(); ++record) {
      if (records.number(Field::kTag, record) == 0) continue;
      if (reader.read_key(record, key) == batch.mask) visit(key);
    }
  });
}

}  // namespace zipper
