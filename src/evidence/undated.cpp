#include "evidence/undated.h"

namespace zipper {
namespace {

// A writer may replace only a batch that holds its own key alone, as others are reading the rest. Past this many keys
// in a statement, packing them matters more, and a merge thins them out.
constexpr int64 kKeysInOwnBatches = 1000;

bool is_undated(const RecordSet& records, std::size_t record) { return records.number(Field::kFlags, record, 0) != 0; }

Vector<Batch> list_sightings(const Table& table, Time before) {
  Vector<Batch> batches = BatchScan::in_order(table.oid, RecordKind::kEvidence).first_to(ticks(before) - 1).list();
  batches.erase_if([&](const Batch& batch) { return batch.mask != table.key.all(); });
  return batches;
}

// `visit` gets each undated sighting of the batches, and sets its last argument to remove it.
void sift(const Table& table, std::span<const Batch> batches, Callback<Time, Row, bool&> visit) {
  BatchRewriter rewriter(table);
  MemoryContext scratch = make_context();
  const Row key = make_row(table.width());
  for (const Batch& batch : batches) {
    CHECK_FOR_INTERRUPTS();
    in_scratch(scratch, [&] {
      rewriter.filter(batch, read_batch(batch), [&](const RecordReader& reader, std::size_t record, bool& removes) {
        if (is_undated(reader.records(), record) && reader.read_key(record, key) == table.key.all())
          visit(reader.time(record), key, removes);
      });
    });
  }
  MemoryContextDelete(scratch);
  rewriter.close();
}

bool is_seen_after(KeyTimes& sightings, Row key, Time after) {
  Vector<Time> later;
  sightings.find(key, after, later);
  return !later.empty();
}

}  // namespace

void UndatedSightings::remove_own_batches(Row key) {
  const BatchGroup group{table_.key.all(), table_.key.hashing(table_.oid)};
  BatchScan scan = BatchScan::of_bucket(table_.oid, RecordKind::kEvidence, group, slot_of(table_.key.hash(key)));
  // The one to replace is the key's last, unless dated rows have come since. It is then left to a merge.
  const Batch* last = scan.next(BackwardScanDirection);
  if (last != nullptr && !scan.is_own()) {
    const RecordSet& records = scan.records();
    if (records.size() == 1 && is_undated(records, 0) && RecordReader(table_, records).has_key(0, key))
      remove_batch(*last);
  }
  scan.close();
}

void UndatedSightings::add(Time time, Row key, bool has_table) {
  const bool replaces = !table_.settings.journal;
  const bool is_alone = replaces && ++count_ <= kKeysInOwnBatches;
  if (is_alone) remove_own_batches(key);
  if (replaces && has_table && !is_alone) {
    if (!earlier_) earlier_ = in_context(context_, [&] { return list_sightings(table_, time + 1); });
    packed_.add(table_.key.all(), key, time);
  }
  writer_.add(time, key);
  if (is_alone) writer_.flush();
}

void UndatedSightings::close() {
  writer_.flush();
  if (earlier_) {
    sift(table_, *earlier_,
         [&](Time time, Row key, bool& removes) { removes = is_seen_after(packed_, key, time + -1); });
  }
  packed_.close();
}

void thin_undated_sightings(const Table& table, Time before) {
  const Vector<Batch> batches = list_sightings(table, before);
  KeyTimes sightings(table);
  sift(table, batches, [&](Time time, Row key, bool& /*removes*/) {
    if (time < before) sightings.add(table.key.all(), key, time);
  });
  sift(table, batches, [&](Time time, Row key, bool& removes) { removes = is_seen_after(sightings, key, time); });
  sightings.close();
}

}  // namespace zipper
