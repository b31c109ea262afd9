// The table that holds all records, read and written below SQL: a single-row write cannot afford a statement.
//
// Each row is a *batch* of records of one table and one kind. Two indexes find batches: by their order, which for most
// kinds is that of times or loads, and by the hash of a key that they may hold.
#pragma once

#include "catalog/table.h"
#include "records/home.h"
#include "records/record_set.h"

namespace zipper {

// The letters are stored. The comments say what a batch's `first` and `last` are.
enum class RecordKind : char {
  kEvidence = 'e',  // its range of times
  kRank = 'r',      // its time, twice
  kListing = 'l',   // its range of times
  kReject = 'x',    // the number of a part of the load, and the load's id
  kStep = 's',      // likewise
  kColumns = 'c',   // 0
  kLoad = 'L',      // its id, twice
  kOld = 'O',       // a record of an older release that awaits its conversion; see upgrade/records.h
  kCommit = 'C',    // its id, and its seq
  kEvent = 'v',     // its range of times
  kDayTime = 't',   // its range of days
  kGap = 'G',       // its two instants
};

inline constexpr std::array kKindsWithValues{RecordKind::kEvent,   RecordKind::kEvidence, RecordKind::kRank,
                                             RecordKind::kListing, RecordKind::kReject,   RecordKind::kStep,
                                             RecordKind::kColumns, RecordKind::kDayTime};

inline bool is_ordered_by_time(RecordKind kind) {
  return kind == RecordKind::kEvent || kind == RecordKind::kEvidence || kind == RecordKind::kRank ||
         kind == RecordKind::kListing || kind == RecordKind::kDayTime;
}

// A key's hash gives its slot. A batch of one slot is filed under that, so a key's own batches are found directly. Any
// other batch lies within one of 64 ranges of slots, and is filed under the range.
inline int32 slot_of(uint64 hash) { return static_cast<int32>(hash >> 33); }
inline int32 range_of(int32 slot) { return -1 - (slot >> 25); }

// In place of Key::hashing(), which is odd: for a batch that names no key, and for one that must be filed anew.
inline constexpr int32 kNoHashing = 0;
inline constexpr int32 kStaleHashing = 2;

// All but the records of a row of the table.
struct Batch {
  RecordKind kind;
  // For evidence, the key columns that it names, or a mark. 0 for any other kind.
  KeyMask mask = 0;
  int64 first = 0;
  int64 last = 0;
  int32 hashing = kNoHashing;
  int32 first_slot = 0;
  int32 last_slot = 0;

  // Where it was found.
  Oid heap = InvalidOid;
  ItemPointerData tid{};
};

// The batches of one kind that name the same key columns, and were filed by the same hashing.
struct BatchGroup {
  KeyMask mask;
  int32 hashing;
};

class BatchScan {
 public:
  // Of one kind, by `last` and then `first`, but ranks in no order. Narrow it with last_from() and last_to().
  static BatchScan in_order(Oid relation, RecordKind kind, Snapshot snapshot = SnapshotSelf);
  // Of one group, in no order.
  static BatchScan of_group(Oid relation, RecordKind kind, BatchGroup group, Snapshot snapshot = SnapshotSelf);
  // Those of the group that are filed under `bucket`, a slot or a range, by `last`.
  static BatchScan of_bucket(Oid relation, RecordKind kind, BatchGroup group, int32 bucket,
                             Snapshot snapshot = SnapshotSelf);

  // Conditions must come in this order. Bounds are included.
  BatchScan& last_from(int64 least);
  BatchScan& last_to(int64 greatest);
  BatchScan& first_to(int64 greatest);
  BatchScan& holding(int32 slot);

  // nullptr at the end.
  const Batch* next(ScanDirection direction = ForwardScanDirection);
  // These three are about the batch that next() gave. The records are copied into the current memory context.
  RecordSet& records() const;
  bool is_visible(Snapshot snapshot) const { return table_tuple_satisfies_snapshot(heap_, slot_, snapshot); }
  // Whether this transaction stored it.
  bool is_own() const {
    return TransactionIdIsCurrentTransactionId(
        HeapTupleHeaderGetXmin(ExecFetchSlotHeapTuple(slot_, false, nullptr)->t_data));
  }
  void close();

  // These close the scan. What `visit` allocates is gone when it returns.
  void for_each(Callback<const Batch&, RecordSet&> visit);
  Vector<Batch> list();
  std::optional<Batch> first();

  // The groups of one kind, at the cost of two looks into the index for each.
  static Vector<BatchGroup> groups(Oid relation, RecordKind kind);
  // Of all kinds.
  static BatchScan of_table(Oid relation, Snapshot snapshot = SnapshotSelf);

 private:
  BatchScan(Oid relation, bool by_key, Snapshot snapshot);
  static BatchScan by_key(Oid relation, RecordKind kind, Snapshot snapshot);
  BatchScan& where(StoreColumn column, StrategyNumber strategy, int64 value);
  bool fetch(ScanDirection direction);

  RecordHome home_;
  bool by_key_;
  bool goes_on_to_ranks_ = false;
  Snapshot snapshot_;
  std::array<ScanKeyData, kStoreColumns> keys_{};
  int conditions_ = 0;

  Relation heap_ = nullptr;
  Relation index_ = nullptr;
  IndexScanDesc scan_ = nullptr;
  TupleTableSlot* slot_ = nullptr;
  Batch batch_{};
};

// Visits each batch of this kind that may hold records of the whole key, and whose `last` is at least `from`.
void for_each_batch_of_key(const Table& table, RecordKind kind, Row key, Snapshot snapshot, int64 from,
                           Callback<const Batch&, RecordSet&> visit);

// Of a batch that a scan of this transaction has found.
RecordSet& read_batch(const Batch& batch);

// Keeps the table open for many batches.
class BatchInserter {
 public:
  explicit BatchInserter(Oid relation);
  void insert(const Batch& batch, Datum packed);
  void close();

 private:
  RecordHome home_;
  Relation heap_;
  Relation by_order_ = nullptr;
  Relation by_key_ = nullptr;
};

void insert_batch(Oid relation, const Batch& batch, const RecordSet& records);
void remove_batch(Batch batch);

// How many batches of evidence this connection has stored.
uint64 evidence_written();

// Those of one kind whose `last` is at most this.
void remove_batches(Oid relation, RecordKind kind, int64 last = PG_INT64_MAX);

bool has_records(Oid relation);
// Removes the records of this relation, and of all that are gone.
void forget_records(Oid relation);

// A connection that may read and write zipper's own tables. Check the caller's rights first.
inline Sql open_records() { return Sql(relation_owner(internal_relation(kStoreName))); }

}  // namespace zipper
