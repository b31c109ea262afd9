// Finds the unchanged rows of a large load, by a hybrid hash join of the source with the table.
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

#include "merge/filter_task.h"
#include "merge/probe_hint.h"
#include "merge/row_details.h"

namespace zipper {

class UnchangedFilter {
 public:
  UnchangedFilter(Store& store, Snapshot snapshot, const FilterTask& task, const RowDetails& details);
  const RepeatRule& rule() const { return task_.rule; }
  int64 keys_in_force() const { return total_; }
  // Contested ones too. This count is complete after finish().
  int64 keys_set_aside() const { return set_aside_; }

  // The constructor has taken the rows of the plain source that equal their versions. The others are still to be
  // added; nullptr stands for all.
  int64 matched_rows() const { return matched_; }
  const RowMarks* other_rows() const { return rest_; }
  // For a row that the rule admits.
  void offer(const SourceRow& row) { add(row, true); }
  // For any other row, which the caller hands on itself.
  void note_key(Row key);
  void finish(bool reports_missing);

 private:
  using VersionRef = VersionHashTable::VersionRef;

  // A source row that waits for its turn in the table's order.
  struct Waiting {
    uint32 hash;
    uint32 entry;
    HeapTuple row;
  };

  // A row that has to wait has these after the table's columns. The last is there only if rows have details.
  enum Extra : std::uint8_t { kAt, kPosition, kIsOffered, kDetails };

  void append(const VersionRef& entry);
  void list_versions(Store& store, Snapshot snapshot);
  void note(const StoredVersion& version);
  void build_hash_table();
  void match_raw_tuples(bool to_end);
  void spill(bool is_last);
  std::size_t marks_bytes() const;
  std::size_t spare_memory() const;
  std::size_t batch_of(uint32 hash) const { return uint64{murmurhash32(hash)} * spools_.size() >> 32; }
  void begin_batch(std::size_t batch);
  void end_batch(bool reports_missing);
  void describe_waiting_rows();
  Row pack(const SourceRow& row, bool is_offered);
  void add(const SourceRow& row, bool is_offered);
  void wait(Row packed, uint32 hash);
  void take_spooled(Tuplestorestate* spool);
  void compare_waiting();
  void compare_packed(Row packed, uint32 hash);
  void compare(const SourceRow& row, uint32 hash, bool is_offered);
  VersionRef* find(Row row, uint32 hash);
  VersionRef* find_nearby(Row row, uint32 hash);
  bool holds(const VersionRef& entry, Row row);
  void fetch(const VersionRef& entry);

  const Table& table_;
  std::span<Leaf* const> leaves_;
  FilterTask task_;
  const RowDetails& details_;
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
  int64 set_aside_ = 0;

  // Where they do not all fit, the keys are split by hash, and the source rows of each later batch are spooled.
  BufFile* overflow_ = nullptr;
  Vector<Tuplestorestate*> spools_;

  TupleDesc packed_descriptor_ = nullptr;
  Row packed_;
  StringInfoData packed_details_{};

  Row stored_;
  VersionReader reader_;
  uint16 scanning_ = 0;
};

}  // namespace zipper
