// A map from keys, or parts of keys, to times. It spills to a temporary file past bulk_memory().
//
// Entries are appended to one log. They are found through a hash table whose chains run through the log, or, for a key
// that has only an order, by binary search in sorted runs of their positions. Entries that were added since the last
// search make a new run, which is joined with the run before while that is less than twice as long. So runs of 8 and 3,
// and 2 new entries, become one run of 13, and there are never more runs than the count has bits.
#pragma once

#include "catalog/table.h"

struct bloom_filter;

namespace zipper {

class KeyTimes {
 public:
  explicit KeyTimes(const Table& table) : table_(table) {}

  void add(KeyMask mask, Row key, Time time);
  // Appends, in no order, the times later than `after` of every entry that matches the key.
  void find(Row key, Time after, Vector<Time>& times);
  void for_each(Callback<Time, Row> visit);
  void close();

 private:
  struct Entry {
    int64 previous;  // in its hash bucket
    uint64 hash;
    Time time;
    KeyMask mask;
    int32 size;  // of the serialized key values that follow
  };

  void rehash(std::size_t buckets);
  void find_by_hash(KeyMask mask, Row key, Time after, Vector<Time>& times);
  void find_by_order(KeyMask mask, Row key, Time after, Vector<Time>& times);
  void sort_new_entries();
  int compare(int64 position, KeyMask mask, Row key);
  Entry read_entry(int64 position);
  void spill();
  void read(int64 position, void* into, std::size_t bytes);
  Row read_key(const Entry& entry, int64 position);
  int64& bucket(uint64 hash) { return buckets_[hash & (buckets_.size() - 1)]; }

  const Table& table_;
  MemoryContext context_ = CurrentMemoryContext;
  Vector<KeyMask> masks_;
  std::span<int64> buckets_;
  std::size_t entries_ = 0;
  MemoryContext comparing_ = nullptr;  // only where entries are found by order, as the next two
  Vector<int64> positions_;
  Vector<std::size_t> run_ends_;
  BufFile* file_ = nullptr;  // the start of the log,
  int64 spilled_ = 0;
  StringInfoData tail_{};  // and the rest
};

// A small summary of a set of keys that may answer yes for others too.
class KeyFilter {
 public:
  void add(uint64 hash);
  bool may_hold(uint64 hash) const;

 private:
  MemoryContext context_ = CurrentMemoryContext;
  // The first few are kept as they are: the smallest Bloom filter takes longer to clear than a small load to run.
  mutable Vector<uint64> few_;
  mutable bool is_sorted_ = true;
  bloom_filter* many_ = nullptr;
};

}  // namespace zipper
