#include "follow/unknown_past.h"

#include "records/writer.h"

namespace zipper {

void mark_unknown_past(const Table& history, Row key, Time at) {
  RecordWriter writer(history, RecordKind::kEvidence, history.key.all());
  writer.add(key, history.key.all());
  writer.set(Field::kAt, at);
  writer.set(Field::kTag, 1);
  writer.flush();
}

void for_each_unknown_past(const Table& history, Time after, Callback<Row> visit) {
  const Row key = make_row(history.width());
  BatchScan scan = BatchScan::in_order(history.oid, RecordKind::kEvidence).last_from(ticks(after));
  scan.for_each([&](const Batch& batch, RecordSet& records) {
    if (batch.mask != history.key.all()) return;
    const RecordReader reader(history, records);
    for (std::size_t record = 0; record < reader.size(); ++record) {
      if (records.number(Field::kTag, record) == 0 || reader.time(record) <= after) continue;
      if (reader.read_key(record, key) == batch.mask) visit(key);
    }
  });
}

}  // namespace zipper
