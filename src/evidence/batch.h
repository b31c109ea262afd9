// Storing and removing evidence: the observations that the versions do not show.
//
// A record is a time and the values of some key columns. With all of them it is a sighting of one key, with some a
// scoped snapshot, and with none a full snapshot: in each case, every key that matches was observed at that time.
#pragma once

#include "records/writer.h"

namespace zipper {

// Marks stand in place of a set of key columns. The first holds the time before which the table was pruned.
inline constexpr KeyMask kPruneMark = ~KeyMask{0};
// At its time a load listed every key that there was, but with rows that have their own ends.
inline constexpr KeyMask kKeyListMark = kPruneMark - 1;
// These two hold no time, and stand after all times, where each write's look for later evidence finds them. The first
// says that the table's records are there. The second says that they came from a dump, with no load since.
inline constexpr KeyMask kWholeMark = kPruneMark - 2;
inline constexpr KeyMask kRestoredMark = kPruneMark - 3;
// The full snapshot that an adopted history counts as.
inline constexpr KeyMask kAdoptionMark = kPruneMark - 4;
// At its time an extract listed every key that there was.
inline constexpr KeyMask kFullExtractMark = kPruneMark - 5;
// There may be listings just before its time, where a write of their own time finds it. It is never taken back.
inline constexpr KeyMask kListedMark = kPruneMark - 6;

inline bool names_keys(KeyMask mask) { return mask != 0 && mask < kListedMark; }
inline bool is_timeless(KeyMask mask) { return mask == kWholeMark || mask == kRestoredMark; }

// The row passed to `visit` holds only the batch's key columns, and lasts only for the call.
void read_evidence(const Table& table, const Batch& batch, Callback<Time, Row> visit);

class BatchWriter {
 public:
  // `undated` flags the sightings as those of evidence/undated.h.
  BatchWriter(const Table& table, KeyMask mask, bool undated = false)
      : table_(table), mask_(mask), undated_(undated), records_(table, RecordKind::kEvidence, mask) {}

  void add(Time time, Row key);
  void flush();

  // The key's first time later than `after` that is not yet stored, or kNever.
  Time first_unflushed(Row key, Time after);

 private:
  Time time_of(uint32 record) const { return Time{records_.records().number(Field::kAt, record)}; }
  void index_records();

  const Table& table_;
  KeyMask mask_;
  bool undated_;
  RecordWriter records_;
  Time last_ = kDawn;

  // The records of each slot, by time. It is made only when something is looked up.
  HTAB* by_slot_ = nullptr;
  std::size_t indexed_ = 0;
};

// Stores records that name no key column.
void record_times(const Table& table, KeyMask mask, std::span<const Time> times);

// The batches of a mark, or of full snapshots.
inline BatchScan scan_marks(Oid relation, KeyMask mark) {
  return BatchScan::of_group(relation, RecordKind::kEvidence, {mark, kNoHashing});
}
inline bool has_mark(Oid relation, KeyMask mark) { return scan_marks(relation, mark).first().has_value(); }
// Stores kWholeMark or kRestoredMark, unless it is there.
void set_mark(Oid relation, KeyMask mark);
void remove_marks(Oid relation, KeyMask mark);

// The last time of any evidence but that of kListedMark, or kDawn.
Time last_evidence(const Table& table);

// The remaining ones are for an operation that has the table to itself.

// Removes the records from `first` to `last`, both included. A prune mark stays, and so does kListedMark.
void forget_evidence(const Table& table, Time first, Time last);

// Visits each of those records, as often as it is stored, and removes the ones for which `visit` sets its last
// argument. It writes nothing if there are none.
void sift_evidence(const Table& table, Time first, Time last, Callback<KeyMask, Time, Row, bool&> visit);

// Before a load: files the records by the table's hashing, and ends the time in which the table counts as restored.
void settle_records(const Table& table);

}  // namespace zipper
