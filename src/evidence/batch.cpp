#include "evidence/batch.h"

namespace zipper {
namespace {

enum Field : std::uint8_t { kRelation, kLastAt, kFirstAt, kKeyColumns, kTimes, kNumbers, kTexts, kFields };

constexpr std::size_t kBatchEntries = 8192;
constexpr std::size_t kBatchBytes = std::size_t{1} << 20;

uint64 written = 0;

Relation open_evidence(LOCKMODE lock) { return table_open(internal_relation("evidence"), lock); }

KeyMask columns_of(KeyMask mask) { return mask == kPruneMark ? 0 : mask; }

template <typename Integer>
NullableDatum bigint_array(std::span<Integer> items) {
  static_assert(sizeof(Integer) == sizeof(int64));
  const std::size_t size = ARR_OVERHEAD_NONULLS(1) + items.size_bytes();
  auto* array = static_cast<ArrayType*>(palloc0(size));
  SET_VARSIZE(array, size);
  array->ndim = 1;
  array->elemtype = INT8OID;
  *ARR_DIMS(array) = static_cast<int>(items.size());
  *ARR_LBOUND(array) = 1;
  memcpy(ARR_DATA_PTR(array), items.data(), items.size_bytes());
  return {PointerGetDatum(array), false};
}

// Text and integers mean the same after a restore on another machine, and after the key's type has changed.
void encode_keys(const Key& key, KeyMask mask, std::span<Datum> values, Row stored) {
  Vector<const KeyColumn*> columns;
  key.for_each(mask, [&](const KeyColumn& column) { columns.push_back(&column); });
  if (std::ranges::all_of(columns, [](const KeyColumn* column) { return column->is_integer; })) {
    const std::span numbers(make_array<int64>(values.size()), values.size());
    for (std::size_t at = 0; at < values.size(); at += columns.size()) {
      for (std::size_t column = 0; column < columns.size(); ++column) {
        numbers[at + column] = columns[column]->integer(values[at + column]);
      }
    }
    stored.set(kNumbers, bigint_array(numbers));
    return;
  }
  const int level = use_portable_output();
  for (std::size_t at = 0; at < values.size(); ++at) {
    const KeyColumn& column = *columns[at % columns.size()];
    if (!column.is_text()) values[at] = CStringGetTextDatum(column.text(values[at]));
  }
  restore_settings(level);
  const int count = static_cast<int>(values.size());
  stored.set(kTexts, {PointerGetDatum(construct_array(values.data(), count, TEXTOID, -1, false, TYPALIGN_INT)), false});
}

std::span<const Datum> elements(Row stored, Field field) {
  if (stored.nulls[field]) return {};
  const bool is_text = field == kTexts;
  Datum* items = nullptr;
  int count = 0;
  deconstruct_array(DatumGetArrayTypeP(stored.values[field]), is_text ? TEXTOID : INT8OID, is_text ? -1 : sizeof(int64),
                    !is_text && FLOAT8PASSBYVAL, is_text ? TYPALIGN_INT : TYPALIGN_DOUBLE, &items, nullptr, &count);
  return {items, static_cast<std::size_t>(count)};
}

bool needs_parsing(const KeyColumn& column, bool is_number) {
  return is_number ? !column.is_integer : !column.is_text();
}

// Empty for a number that no longer fits the column.
std::optional<Datum> decode(const KeyColumn& column, Datum value, bool is_number) {
  if (needs_parsing(column, is_number)) {
    return column.parse(is_number ? psprintf(INT64_FORMAT, DatumGetInt64(value)) : TextDatumGetCString(value));
  }
  return !is_number || column.integer(value) == DatumGetInt64(value) ? std::optional(value) : std::nullopt;
}

// A value that the column's type no longer takes, after ALTER TYPE or a renamed enum label, names no key and is empty.
std::span<std::optional<Datum>> decode_all(const Key& key, KeyMask mask, std::span<const Datum> values,
                                           bool is_number) {
  Vector<const KeyColumn*> columns;
  key.for_each(mask, [&](const KeyColumn& column) { columns.push_back(&column); });
  const std::span decoded(make_array<std::optional<Datum>>(values.size()), values.size());
  std::size_t next = 0;
  const auto decode_rest = [&] {
    for (; next < values.size(); ++next)
      decoded[next] = decode(*columns[next % columns.size()], values[next], is_number);
  };
  if (std::ranges::any_of(columns, [&](const KeyColumn* column) { return needs_parsing(*column, is_number); })) {
    while (!succeeds(decode_rest)) ++next;
  } else {
    decode_rest();
  }
  return decoded;
}

template <typename Keep>
void rewrite(const Table& table, const Batch& batch, Keep&& keep) {
  BatchWriter kept(table, batch.mask);
  read_batch(table, batch, [&](Time time, Row key) {
    if (keep(time, key)) kept.add(time, key);
  });
  kept.flush();
}

void remove(Batch batch) {
  Relation evidence = open_evidence(RowExclusiveLock);
  CatalogTupleDelete(evidence, &batch.tid);
  table_close(evidence, NoLock);
}

}  // namespace

Vector<Batch> list_batches(const Table& table, Time from, Time to) {
  std::array<ScanKeyData, 3> keys{};
  ScanKeyInit(keys.data(), kRelation + 1, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(table.oid));
  ScanKeyInit(&keys[1], kLastAt + 1, BTGreaterEqualStrategyNumber, F_INT8GE, Int64GetDatum(ticks(from)));
  ScanKeyInit(&keys[2], kLastAt + 1, BTLessEqualStrategyNumber, F_INT8LE, Int64GetDatum(ticks(to)));
  Relation evidence = open_evidence(AccessShareLock);
  SysScanDesc scan = systable_beginscan(evidence, internal_relation("evidence_by_time"), true, SnapshotSelf,
                                        to == kNever ? 2 : 3, keys.data());
  Vector<Batch> batches;
  while (HeapTuple tuple = systable_getnext(scan)) {
    CHECK_FOR_INTERRUPTS();
    const auto field = [&](Field index) {
      bool is_null = false;
      return heap_getattr(tuple, index + 1, RelationGetDescr(evidence), &is_null);
    };
    batches.push_back({tuple->t_self, DatumGetUInt32(field(kKeyColumns)), Time{DatumGetInt64(field(kFirstAt))},
                       Time{DatumGetInt64(field(kLastAt))}});
  }
  systable_endscan(scan);
  table_close(evidence, NoLock);
  return batches;
}

void read_batch(const Table& table, const Batch& batch, Callback<Time, Row> visit) {
  const KeyMask mask = columns_of(batch.mask);
  if (mask == 0 && batch.first == batch.last) return visit(batch.first, {});
  if ((mask & ~table.key.all()) != 0) return;  // restored into a table with another key

  MemoryContext scratch = make_context();
  in_scratch(scratch, [&] {
    Relation evidence = open_evidence(AccessShareLock);
    TupleTableSlot* slot = table_slot_create(evidence, nullptr);
    ItemPointerData tid = batch.tid;
    if (!table_tuple_fetch_row_version(evidence, &tid, SnapshotAny, slot)) elog(ERROR, "a batch of evidence is gone");
    const Row stored = row_of(slot);
    const bool is_number = !stored.nulls[kNumbers];
    const std::span<const Datum> times = elements(stored, kTimes);
    const std::span<const Datum> values = elements(stored, is_number ? kNumbers : kTexts);
    const std::size_t count = mask == 0 ? times.size() : values.size() / std::popcount(mask);
    if (!times.empty() && times.size() != count) elog(ERROR, "a batch of evidence is damaged");

    const Row key = make_row(table.width());
    const std::optional<Datum>* value = decode_all(table.key, mask, values, is_number).data();
    for (std::size_t entry = 0; entry < count; ++entry) {
      bool fits = true;
      table.key.for_each(mask, [&](const KeyColumn& column) {
        const std::optional<Datum> decoded = *value++;
        fits = fits && decoded;
        key.set(column.index, {decoded.value_or(0), false});
      });
      if (fits) visit(times.empty() ? batch.first : Time{DatumGetInt64(times[entry])}, key);
    }
    ExecDropSingleTupleTableSlot(slot);
    table_close(evidence, NoLock);
  });
  MemoryContextDelete(scratch);
}

uint64 batches_written() { return written; }

void BatchWriter::add(Time time, Row key) {
  if (copies_ == nullptr) copies_ = in_context(parent_, make_context);
  times_.push_back(time);
  last_ = std::max(last_, time);
  table_.key.for_each(columns_of(mask_), [&](const KeyColumn& column) {
    Datum value = key.values[column.index];
    if (!column.by_value) {
      value = in_context(copies_, [&] {
        return column.length == -1 ? PointerGetDatum(PG_DETOAST_DATUM_COPY(value)) : column.clone(key).value;
      });
      bytes_ += datumGetSize(value, false, column.length);
    }
    values_.push_back(value);
  });
  if (times_.size() == kBatchEntries || bytes_ >= kBatchBytes) flush();
}

void BatchWriter::flush() {
  if (times_.empty()) return;
  in_scratch(copies_, [&] {
    const Time first = *std::ranges::min_element(times_);
    const Row stored = make_row(kFields);
    stored.set(kRelation, {ObjectIdGetDatum(table_.oid), false});
    stored.set(kLastAt, {Int64GetDatum(ticks(last_)), false});
    stored.set(kFirstAt, {Int64GetDatum(ticks(first)), false});
    stored.set(kKeyColumns, {UInt32GetDatum(mask_), false});
    if (first != last_) stored.set(kTimes, bigint_array(std::span<Time>(times_)));
    if (!values_.empty()) encode_keys(table_.key, mask_, values_, stored);

    Relation evidence = open_evidence(RowExclusiveLock);
    CatalogTupleInsert(evidence, heap_form_tuple(RelationGetDescr(evidence), stored.values, stored.nulls));
    table_close(evidence, NoLock);
  });
  ++written;
  times_.clear();
  values_.clear();
  hashes_.clear();
  bytes_ = 0;
  last_ = kDawn;
}

void BatchWriter::unflushed_times(Row key, Time after, Vector<Time>& times) {
  if (last_ <= after) return;
  const Row other = make_row(table_.width());
  const auto entry = [&](std::size_t index) {
    const Datum* value = &values_[index * std::popcount(mask_)];
    table_.key.for_each(mask_, [&](const KeyColumn& column) { other.set(column.index, {*value++, false}); });
    return other;
  };
  while (hashes_.size() < times_.size()) hashes_.push_back(table_.key.hash(entry(hashes_.size()), mask_));
  const uint64 hash = table_.key.hash(key, mask_);
  for (std::size_t index = 0; index < hashes_.size(); ++index) {
    if (hashes_[index] == hash && times_[index] > after && table_.key.equal(key, entry(index), mask_)) {
      times.push_back(times_[index]);
    }
  }
}

void record_times(const Table& table, KeyMask mask, std::span<const Time> times) {
  BatchWriter writer(table, mask);
  for (const Time time : times) writer.add(time, {});
  writer.flush();
}

void forget_evidence(const Table& table, Time first, Time last) {
  CommandCounterIncrement();
  MemoryContext scratch = make_context();
  for (const Batch& batch : list_batches(table, first)) {
    if (batch.first > last || batch.mask == kPruneMark) continue;
    in_scratch(scratch, [&] {
      if (batch.first < first || batch.last > last) {
        rewrite(table, batch, [&](Time time, Row /*key*/) { return time < first || time > last; });
      }
      remove(batch);
    });
  }
  MemoryContextDelete(scratch);
}

void forget_sightings(const Table& table, Row key) {
  CommandCounterIncrement();
  MemoryContext scratch = make_context();
  for (const Batch& batch : list_batches(table, kDawn)) {
    if (batch.mask != table.key.all()) continue;
    in_scratch(scratch, [&] {
      bool found = false;
      read_batch(table, batch, [&](Time /*time*/, Row other) { found = found || table.key.equal(key, other); });
      if (!found) return;
      rewrite(table, batch, [&](Time /*time*/, Row other) { return !table.key.equal(key, other); });
      remove(batch);
    });
  }
  MemoryContextDelete(scratch);
}

}  // namespace zipper
