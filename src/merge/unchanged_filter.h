// Takes the unchanged rows out of a large load of one time, by a hybrid hash join of the source with the table.
//
// Build: one scan of the table enters each version in force into a hash table, as the hash of its key and its place.
// Probe: each source row finds its version there, and is compared with the stored row itself.
//
//   in force   1=a 2=b 3=c        source   1=a 2=x 4=d
//
//   1 is equal, and stops here. 2 differs and 4 has no version, so both pass on to the sort. No row has touched 3,
//   which a snapshot reports as missing.
//
// If the hash table would not fit in memory, the keys are split by hash into batches. The first is probed as the
// source is read, while the rows of the others wait in temporary files. A source that is simply a heap is probed by
// RawTupleMatcher beforehand, and only the rows that are left are read through the executor.
//
// What passes is handled as in any other load, so the filter decides nothing about timelines.
#pragma once

#include "merge/plain_source.h"
#include "merge/probe_hint.h"
#include "merge/version_hash_table.h"

namespace zipper {

class UnchangedFilter {
 public:
  struct Results {
    // Once for each key whose source rows equal its version in force, with that version's start. Not for a snapshot.
    Callback<Row, Time> unchanged;
    // Each source row that differs, and whether it is a deletion.
    Callback<Row, bool> changed;
    // A key that has rows of both kinds.
    Callback<Row> conflict;
    // Each version in force whose key the source lacks. Only for a snapshot.
    Callback<Row> missing;
  };

  struct Task {
    // The versions in force then are compared.
    Time at;
    std::span<const Column> columns;
    bool is_snapshot;
    // nullptr unless the source is simply a heap.
    const PlainSource* plain_source;
  };

  UnchangedFilter(Store& store, Snapshot snapshot, const Task& task, const Results& results);
  int64 keys_in_force() const { return total_; }
  // This count is complete after finish().
  int64 unchanged_keys() const { return unchanged_; }

  // The constructor has taken the rows of the plain source that equal their versions. The others are still to be
  // added; nullptr stands for all.
  int64 matched_rows() const { return matched_; }
  const RowMarks* other_rows() const { return rest_; }
  void add(Row row, bool deleted);
  void finish();

 private:
  using VersionRef = VersionHashTable::VersionRef;

  // A source row that waits for its turn in the table's order.
  struct Waiting {
    uint32 hash;
    uint32 entry : 31;
    bool deleted : 1;
    HeapTuple row;
  };

  // The source rows of a later batch.
  struct Spool {
    Tuplestorestate* rows;
    Tuplestorestate* deletions;
  };

  void append(const VersionRef& entry);
  void list_versions(Store& store, Snapshot snapshot);
  void note(const StoredVersion& version);
  void build_hash_table();
  void match_raw_tuples(bool to_end);
  void spill(bool is_last);
  void report_unchanged(VersionRef& entry);
  std::size_t marks_bytes() const;
  std::size_t spare_memory() const;
  std::size_t batch_of(uint32 hash) const { return uint64{murmurhash32(hash)} * spools_.size() >> 32; }
  void begin_batch(std::size_t batch);
  void end_batch();
  void take(Row row, uint32 hash, bool deleted);
  void take_spooled(Tuplestorestate* spool, bool deleted);
  void compare_waiting();
  void compare(Row row, uint32 hash, bool deleted);
  VersionRef* find(Row row, uint32 hash);
  VersionRef* find_nearby(Row row, uint32 hash);
  bool holds(const VersionRef& entry, Row row);
  void fetch(const VersionRef& entry);

  const Table& table_;
  std::span<Leaf* const> leaves_;
  Task task_;
  Results results_;
  MemoryContext context_ = make_context();
  MemoryContext scratch_ = in_context(context_, make_context);

  // The entries of the batch at hand.
  VersionHashTable hash_table_;
  std::size_t capacity_ = 0;
  VersionRef* entries_ = nullptr;
  std::size_t allocated_ = 0;
  std::size_t count_ = 0;
  ProbeHint hint_;

  // Where the entries do not all fit, the plain source is matched with one part of them after another.
  RowMarks* rest_ = nullptr;
  BlockNumber resume_at_ = 0;
  BlockNumber first_unread_ = 0;
  int64 matched_ = 0;

  // For a source in no order, which would visit the table's pages at random.
  MemoryContext waiting_rows_ = in_context(context_, make_context);
  Vector<Waiting> waiting_ = in_context(context_, [] { return Vector<Waiting>(); });
  std::size_t waiting_bytes_ = 0;
  int64 total_ = 0;
  int64 unchanged_ = 0;

  // Where they do not all fit, the keys are split by hash, and the source rows of each later batch are spooled.
  BufFile* overflow_ = nullptr;
  Vector<Spool> spools_;

  Row stored_;
  VersionReader reader_;
  uint16 scanning_ = 0;
};

}  // namespace zipper
