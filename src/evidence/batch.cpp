#include "evidence/batch.h"

#include "records/upkeep.h"

namespace zipper {
namespace {

struct SlotRecords {
  int32 slot;
  Vector<uint32> records;
};

KeyMask columns_of(KeyMask mask) { return names_keys(mask) ? mask : 0; }

// With `removes_all`, a batch that lies wholly within the times is removed unread.
void filter_evidence(const Table& table, Time first, Time last, bool removes_all,
                     Callback<KeyMask, Time, Row, bool&> visit) {
  BatchRewriter rewriter(table);
  MemoryContext scratch = make_context();
  const Row key = make_row(table.width());
  for (const Batch& batch :
       BatchScan::in_order(table.oid, RecordKind::kEvidence).last_from(ticks(first)).first_to(ticks(last)).list()) {
    if (batch.mask == kPruneMark || batch.mask == kListedMark || is_timeless(batch.mask)) continue;
    if (removes_all && batch.first >= ticks(first) && batch.last <= ticks(last)) {
      remove_batch(batch);
      continue;
    }
    in_scratch(scratch, [&] {
      std::fill_n(key.nulls, table.width(), true);
      rewriter.filter(batch, read_batch(batch), [&](const RecordReader& reader, std::size_t record, bool& removes) {
        const Time time = reader.time(record);
        if (time >= first && time <= last && reader.read_key(record, key) == columns_of(batch.mask))
          visit(batch.mask, time, key, removes);
      });
    });
  }
  MemoryContextDelete(scratch);
  rewriter.close();
}

}  // namespace

void read_evidence(const Table& table, const Batch& batch, Callback<Time, Row> visit) {
  const KeyMask mask = columns_of(batch.mask);
  if (mask == 0 && batch.first == batch.last) return visit(Time{batch.first}, {});
  MemoryContext scratch = make_context();
  in_scratch(scratch, [&] {
    const RecordReader reader(table, read_batch(batch));
    const Row key = make_row(table.width());
    for (std::size_t record = 0; record < reader.size(); ++record) {
      if (reader.read_key(record, key) == mask) visit(reader.time(record), key);
    }
  });
  MemoryContextDelete(scratch);
}

void BatchWriter::add(Time time, Row key) {
  records_.add(key, columns_of(mask_));
  records_.set(Field::kAt, time);
  if (undated_) records_.set(Field::kFlags, 1);
  last_ = std::max(last_, time);
  if (records_.is_full()) flush();
}

void BatchWriter::flush() {
  records_.flush();
  indexed_ = 0;
  by_slot_ = nullptr;
  last_ = kDawn;
}

void BatchWriter::index_records() {
  if (by_slot_ == nullptr) {
    HASHCTL settings{};
    settings.keysize = sizeof(int32);
    settings.entrysize = sizeof(SlotRecords);
    settings.hcxt = records_.context();
    by_slot_ = hash_create("zipper sightings", 1, &settings, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
  }
  for (; indexed_ < records_.size(); ++indexed_) {
    const auto added = static_cast<uint32>(indexed_);
    const int32 slot = records_.slot(added);
    bool found = false;
    Vector<uint32>& records = static_cast<SlotRecords*>(hash_search(by_slot_, &slot, HASH_ENTER, &found))->records;
    if (!found) records = {};
    records.push_back(added);
    uint32* place = std::ranges::upper_bound(records.begin(), &records.back(), time_of(added), {},
                                             [&](uint32 each) { return time_of(each); });
    std::move_backward(place, &records.back(), records.end());
    *place = added;
  }
}

Time BatchWriter::first_unflushed(Row key, Time after) {
  if (last_ <= after) return kNever;
  in_context(records_.context(), [&] { index_records(); });
  const int32 slot = slot_of(table_.key.hash(key, mask_));
  const auto* found = static_cast<SlotRecords*>(hash_search(by_slot_, &slot, HASH_FIND, nullptr));
  if (found == nullptr) return kNever;
  const RecordReader reader(table_, records_.records());
  const uint32* record =
      std::ranges::upper_bound(found->records, after, {}, [&](uint32 each) { return time_of(each); });
  while (record != found->records.end() && !reader.has_key(*record, key)) ++record;
  return record == found->records.end() ? kNever : time_of(*record);
}

void record_times(const Table& table, KeyMask mask, std::span<const Time> times) {
  BatchWriter writer(table, mask);
  for (const Time time : times) writer.add(time, {});
  writer.flush();
}

void set_mark(Oid relation, KeyMask mark) {
  if (!has_mark(relation, mark))
    insert_batch(relation, {RecordKind::kEvidence, mark, ticks(kNever), ticks(kNever)}, RecordSet());
}

void remove_marks(Oid relation, KeyMask mark) {
  const Vector<Batch> marks = scan_marks(relation, mark).list();
  if (!marks.empty()) CommandCounterIncrement();
  std::ranges::for_each(marks, remove_batch);
}

Time last_evidence(const Table& table) {
  BatchScan scan = BatchScan::in_order(table.oid, RecordKind::kEvidence).last_to(ticks(core::kLastTime));
  const Batch* batch = scan.next(BackwardScanDirection);
  while (batch != nullptr && batch->mask == kListedMark) batch = scan.next(BackwardScanDirection);
  const Time last = batch != nullptr ? Time{batch->last} : kDawn;
  scan.close();
  return last;
}

void forget_evidence(const Table& table, Time first, Time last) {
  filter_evidence(table, first, last, true,
                  [](KeyMask /*mask*/, Time /*time*/, Row /*key*/, bool& removes) { removes = true; });
}

void sift_evidence(const Table& table, Time first, Time last, Callback<KeyMask, Time, Row, bool&> visit) {
  filter_evidence(table, first, last, false, visit);
}

void settle_records(const Table& table) {
  refile_records(table);
  remove_marks(table.oid, kRestoredMark);
}

}  // namespace zipper
