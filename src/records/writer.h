// Gathers records of one kind, and stores them as batches that can be found by key.
#pragma once

#include "records/reader.h"
#include "records/store.h"

namespace zipper {

// Values are copied as they are added.
class RecordWriter {
 public:
  // `mask` is that of Batch.
  RecordWriter(const Table& table, RecordKind kind, KeyMask mask = 0) : table_(table), kind_(kind), mask_(mask) {}

  // Begins a record with these of the key's columns. The other calls add to it.
  void add(Row key, KeyMask columns);
  void set(Field field, int64 number) {
    records_->set(field, size() - 1, number);
    bytes_ += sizeof(Datum);
  }
  void set(Field field, Time time) { set(field, ticks(time)); }
  void set(Field field, Oid type, Datum value);
  // For one that is not in the key.
  void set(const Column& column, Row row) { put(series_of(column), row.get(column.index)); }
  void set_lost(const Column& column) { series_of(column).set(size() - 1, Cell::kLost); }

  // Adds those of another batch's records, as they are.
  void add(const RecordReader& from, std::span<const uint32> chosen);

  std::size_t size() const { return slots_.size(); }
  bool is_full() const;
  // For a writer that is not empty.
  const RecordSet& records() const { return *records_; }
  int32 slot(std::size_t record) const { return slots_[record]; }
  // It lasts until the next flush.
  MemoryContext context() const { return context_; }

  // `first` and `last` are those of Batch. A kind that is ordered by time takes them from its records.
  void flush(int64 first = 0, int64 last = 0);

 private:
  void begin(Row key, KeyMask columns);
  Series& series_of(const Column& column);
  void put(Series& series, NullableDatum given);
  std::span<uint32> sizes() const;
  Batch describe(Batch batch, std::span<const uint32> chosen) const;

  const Table& table_;
  RecordKind kind_;
  KeyMask mask_;
  MemoryContext parent_ = CurrentMemoryContext;
  MemoryContext context_ = nullptr;

  RecordSet* records_ = nullptr;
  Series** columns_ = nullptr;
  Vector<int32> slots_;
  std::size_t bytes_ = 0;
  bool has_keys_ = false;
};

// Replaces batches by ones with some of their records, filed anew. No other transaction can write those batches.
class BatchRewriter {
 public:
  // Sets its last argument to remove a record.
  using Filter = Callback<const RecordReader&, std::size_t, bool&>;

  explicit BatchRewriter(const Table& table) : table_(table) { CommandCounterIncrement(); }

  // Leaves the batch alone if that removes nothing. Returns how many records it removed.
  std::size_t filter(const Batch& batch, const RecordSet& records, Filter removes);
  void refile(const Batch& batch, const RecordSet& records);
  void close();

 private:
  void replace(const Batch& batch, const RecordReader& records, std::span<const uint32> kept);

  const Table& table_;
  MemoryContext parent_ = CurrentMemoryContext;
  // Neighbouring batches that may be mixed are written together, as a new hashing scatters their keys.
  Batch mixed_{};
  MemoryContext context_ = nullptr;
  RecordWriter* writer_ = nullptr;
};

}  // namespace zipper
