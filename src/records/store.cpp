#include "records/store.h"

#include "records/packing.h"

namespace zipper {
namespace {

uint64 written = 0;

// As in the predicates of the two indexes. Each rank has a row of its own, and a second entry would slow every write.
bool is_filed_by_order(RecordKind kind) { return kind != RecordKind::kRank; }
bool is_filed_by_key(RecordKind kind) { return kind >= RecordKind{'a'}; }

Oid comparison(StoreColumn column, StrategyNumber strategy) {
  constexpr std::array<Oid, BTMaxStrategyNumber> kIntegers{F_INT4LT, F_INT4LE, F_INT4EQ, F_INT4GE, F_INT4GT};
  constexpr std::array<Oid, BTMaxStrategyNumber> kBigints{F_INT8LT, F_INT8LE, F_INT8EQ, F_INT8GE, F_INT8GT};
  if (column == kOfTable) return F_OIDEQ;
  if (column == kOfKind) return F_CHAREQ;
  return (column == kFirstNumber || column == kLastNumber ? kBigints : kIntegers).at(strategy - 1);
}

RecordSet& records_in(TupleTableSlot* slot) {
  const Row row = row_of(slot);
  return row.nulls[kRecords] ? *make<RecordSet>()
                             : unpack(PointerGetDatum(PG_DETOAST_DATUM_COPY(row.values[kRecords])));
}

void insert_into_index(Relation index, std::span<const StoreColumn> columns, Relation heap, HeapTuple tuple,
                       const Datum* row) {
  std::array<Datum, kStoreColumns> values{};
  std::array<bool, kStoreColumns> nulls{};
  std::ranges::transform(columns, values.begin(), [&](StoreColumn column) { return row[column]; });
  index_insert(index, values.data(), nulls.data(), &tuple->t_self, heap, UNIQUE_CHECK_NO, false, nullptr);
}

}  // namespace

BatchScan::BatchScan(Oid relation, bool by_key, Snapshot snapshot)
    : home_(record_home(relation)), by_key_(by_key), snapshot_(snapshot) {
  where(kOfTable, BTEqualStrategyNumber, home_.filed_under);
}

BatchScan& BatchScan::where(StoreColumn column, StrategyNumber strategy, int64 value) {
  const std::span<const StoreColumn> columns = by_key_ ? std::span<const StoreColumn>(kByKeyColumns) : kByOrderColumns;
  const auto place = std::ranges::find(columns, column) - columns.begin();
  Assert(scan_ == nullptr && place < std::ssize(columns));
  ScanKeyInit(&keys_.at(conditions_++), static_cast<AttrNumber>(place + 1), strategy, comparison(column, strategy),
              Int64GetDatum(value));
  return *this;
}

BatchScan BatchScan::in_order(Oid relation, RecordKind kind, Snapshot snapshot) {
  BatchScan scan(relation, !is_filed_by_order(kind), snapshot);
  scan.where(kOfKind, BTEqualStrategyNumber, static_cast<char>(kind));
  return scan;
}

BatchScan BatchScan::of_table(Oid relation, Snapshot snapshot) {
  BatchScan scan(relation, false, snapshot);
  scan.goes_on_to_ranks_ = true;
  return scan;
}

BatchScan BatchScan::by_key(Oid relation, RecordKind kind, Snapshot snapshot) {
  Assert(is_filed_by_key(kind));
  BatchScan scan(relation, true, snapshot);
  scan.where(kOfKind, BTEqualStrategyNumber, static_cast<char>(kind));
  return scan;
}

BatchScan BatchScan::of_group(Oid relation, RecordKind kind, BatchGroup group, Snapshot snapshot) {
  BatchScan scan = by_key(relation, kind, snapshot);
  scan.where(kKeyMask, BTEqualStrategyNumber, static_cast<int32>(group.mask))
      .where(kHashing, BTEqualStrategyNumber, group.hashing);
  // It lets the index go straight to the bounds on `last`.
  if (group.hashing == kNoHashing) scan.where(kBucket, BTEqualStrategyNumber, 0);
  return scan;
}

BatchScan BatchScan::of_bucket(Oid relation, RecordKind kind, BatchGroup group, int32 bucket, Snapshot snapshot) {
  BatchScan scan = of_group(relation, kind, group, snapshot);
  scan.where(kBucket, BTEqualStrategyNumber, bucket);
  return scan;
}

BatchScan& BatchScan::last_from(int64 least) {
  return least == PG_INT64_MIN ? *this : where(kLastNumber, BTGreaterEqualStrategyNumber, least);
}
BatchScan& BatchScan::last_to(int64 greatest) {
  return greatest == PG_INT64_MAX ? *this : where(kLastNumber, BTLessEqualStrategyNumber, greatest);
}
BatchScan& BatchScan::first_to(int64 greatest) { return where(kFirstNumber, BTLessEqualStrategyNumber, greatest); }
BatchScan& BatchScan::holding(int32 slot) {
  return where(kFirstSlot, BTLessEqualStrategyNumber, slot).where(kLastSlot, BTGreaterEqualStrategyNumber, slot);
}

bool BatchScan::fetch(ScanDirection direction) {
  if (scan_ == nullptr) {
    heap_ = table_open(home_.heap, AccessShareLock);
    index_ = index_open(by_key_ ? home_.by_key : home_.by_order, AccessShareLock);
    slot_ = table_slot_create(heap_, nullptr);
    scan_ = compat::begin_index_scan(heap_, index_, snapshot_, conditions_);
    index_rescan(scan_, keys_.data(), conditions_, nullptr, 0);
  }
  // The index allocates as it goes, and the caller's context may not last as long as the scan.
  MemoryContext context = slot_->tts_mcxt;
  return in_context(context, [&] {
    if (index_getnext_slot(scan_, direction, slot_)) return true;
    if (!std::exchange(goes_on_to_ranks_, false)) return false;
    close();
    by_key_ = true;
    return where(kOfKind, BTEqualStrategyNumber, static_cast<char>(RecordKind::kRank)).fetch(direction);
  });
}

const Batch* BatchScan::next(ScanDirection direction) {
  CHECK_FOR_INTERRUPTS();
  if (!fetch(direction)) return nullptr;
  const Datum* row = row_of(slot_).values;
  batch_ = {.kind = RecordKind{DatumGetChar(row[kOfKind])},
            .mask = DatumGetUInt32(row[kKeyMask]),
            .first = DatumGetInt64(row[kFirstNumber]),
            .last = DatumGetInt64(row[kLastNumber]),
            .hashing = DatumGetInt32(row[kHashing]),
            .first_slot = DatumGetInt32(row[kFirstSlot]),
            .last_slot = DatumGetInt32(row[kLastSlot]),
            .heap = home_.heap,
            .tid = slot_->tts_tid};
  return &batch_;
}

RecordSet& BatchScan::records() const { return records_in(slot_); }

void BatchScan::close() {
  if (scan_ == nullptr) return;
  ExecDropSingleTupleTableSlot(slot_);
  index_endscan(std::exchange(scan_, nullptr));
  index_close(index_, NoLock);
  table_close(heap_, NoLock);
}

void BatchScan::for_each(Callback<const Batch&, RecordSet&> visit) {
  MemoryContext scratch = make_context();
  while (const Batch* batch = next()) in_scratch(scratch, [&] { visit(*batch, records()); });
  MemoryContextDelete(scratch);
  close();
}

Vector<Batch> BatchScan::list() {
  Vector<Batch> batches;
  while (const Batch* batch = next()) batches.push_back(*batch);
  close();
  return batches;
}

std::optional<Batch> BatchScan::first() {
  const bool found = next() != nullptr;
  close();
  return found ? std::optional(batch_) : std::nullopt;
}

Vector<BatchGroup> BatchScan::groups(Oid relation, RecordKind kind) {
  Vector<BatchGroup> groups;
  const auto scan = [&] { return by_key(relation, kind, SnapshotSelf); };
  for (std::optional<Batch> next = scan().first(); next;) {
    groups.push_back({next->mask, next->hashing});
    const auto mask = static_cast<int32>(next->mask);
    next = scan()
               .where(kKeyMask, BTEqualStrategyNumber, mask)
               .where(kHashing, BTGreaterStrategyNumber, groups.back().hashing)
               .first();
    if (!next) next = scan().where(kKeyMask, BTGreaterStrategyNumber, mask).first();
  }
  return groups;
}

void for_each_batch_of_key(const Table& table, RecordKind kind, Row key, Snapshot snapshot, int64 from,
                           Callback<const Batch&, RecordSet&> visit) {
  const BatchGroup own{kind == RecordKind::kEvidence ? table.key.all() : 0, table.key.hashing(table.oid)};
  const int32 slot = slot_of(table.key.hash(key));
  for (const int32 bucket : {slot, range_of(slot)}) {
    BatchScan::of_bucket(table.oid, kind, own, bucket, snapshot).last_from(from).holding(slot).for_each(visit);
  }
  for (const BatchGroup group : BatchScan::groups(table.oid, kind)) {
    if (group.mask != own.mask || group.hashing == own.hashing || group.hashing == kNoHashing) continue;
    BatchScan::of_group(table.oid, kind, group, snapshot).last_from(from).for_each(visit);
  }
}

RecordSet& read_batch(const Batch& batch) {
  Relation heap = table_open(batch.heap, AccessShareLock);
  TupleTableSlot* slot = table_slot_create(heap, nullptr);
  ItemPointerData tid = batch.tid;
  if (!table_tuple_fetch_row_version(heap, &tid, SnapshotAny, slot)) elog(ERROR, "a batch of records is gone");
  RecordSet& records = records_in(slot);
  ExecDropSingleTupleTableSlot(slot);
  table_close(heap, NoLock);
  return records;
}

BatchInserter::BatchInserter(Oid relation)
    : home_(record_home(relation)), heap_(table_open(home_.heap, RowExclusiveLock)) {}

void BatchInserter::insert(const Batch& batch, Datum packed) {
  // A shard's table has one more column, which stays NULL.
  std::array<Datum, kStoreColumns + 1> row{};
  std::array<bool, kStoreColumns + 1> nulls{};
  nulls.back() = true;
  row[kOfTable] = ObjectIdGetDatum(home_.filed_under);
  row[kKeyMask] = Int32GetDatum(static_cast<int32>(batch.mask));
  row[kFirstNumber] = Int64GetDatum(batch.first);
  row[kLastNumber] = Int64GetDatum(batch.last);
  row[kHashing] = Int32GetDatum(batch.hashing);
  row[kBucket] = Int32GetDatum(batch.first_slot == batch.last_slot ? batch.first_slot : range_of(batch.first_slot));
  row[kFirstSlot] = Int32GetDatum(batch.first_slot);
  row[kLastSlot] = Int32GetDatum(batch.last_slot);
  row[kOfKind] = CharGetDatum(static_cast<char>(batch.kind));
  row[kRecords] = packed;
  HeapTuple tuple = heap_form_tuple(RelationGetDescr(heap_), row.data(), nulls.data());
  simple_heap_insert(heap_, tuple);
  const auto file = [&](Relation& index, Oid id, std::span<const StoreColumn> columns) {
    if (index == nullptr) index = index_open(id, RowExclusiveLock);
    insert_into_index(index, columns, heap_, tuple, row.data());
  };
  if (is_filed_by_order(batch.kind)) file(by_order_, home_.by_order, kByOrderColumns);
  if (is_filed_by_key(batch.kind)) file(by_key_, home_.by_key, kByKeyColumns);
  heap_freetuple(tuple);
  if (batch.kind == RecordKind::kEvidence) ++written;
}

void BatchInserter::close() {
  for (Relation index : {by_key_, by_order_}) {
    if (index != nullptr) index_close(index, NoLock);
  }
  table_close(heap_, NoLock);
}

void insert_batch(Oid relation, const Batch& batch, const RecordSet& records) {
  BatchInserter inserter(relation);
  inserter.insert(batch, pack(records));
  inserter.close();
}

void remove_batch(Batch batch) {
  Relation heap = table_open(batch.heap, RowExclusiveLock);
  simple_heap_delete(heap, &batch.tid);
  table_close(heap, NoLock);
}

uint64 evidence_written() { return written; }

void remove_batches(Oid relation, RecordKind kind, int64 last) {
  CommandCounterIncrement();
  BatchScan scan = BatchScan::in_order(relation, kind).last_to(last);
  while (const Batch* batch = scan.next()) remove_batch(*batch);
  scan.close();
}

bool has_records(Oid relation) { return BatchScan::of_table(relation).first().has_value(); }

// Temporary tables go without a word, so their records are swept up here. The index yields each relation in one step.
// Rows that another transaction is removing are left to it.
void forget_records(Oid relation) {
  Sql sql = open_records();
  for (const auto& [store, indexed] :
       {std::pair{kStoreName, "kind <> 'r'"}, {kStoreName, "kind >= 'a'"}, {"crash_markers", "true"}}) {
    sql.run(psprintf(R"(
      WITH RECURSIVE known (id) AS (
        (SELECT relation::oid FROM zipper_internal.%1$s WHERE %2$s ORDER BY 1 LIMIT 1)
        UNION ALL
        SELECT (SELECT relation::oid FROM zipper_internal.%1$s WHERE %2$s AND relation > id ORDER BY 1 LIMIT 1)
        FROM known WHERE id IS NOT NULL)
      DELETE FROM zipper_internal.%1$s WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM zipper_internal.%1$s
        WHERE %2$s AND relation::oid = ANY (ARRAY(
          SELECT id FROM known WHERE id = $1 OR NOT EXISTS (SELECT FROM pg_class WHERE oid = id)))
        FOR UPDATE SKIP LOCKED)))",
                     store, indexed),
            {oid_parameter(relation)});
  }
  sql.close();
}

}  // namespace zipper
