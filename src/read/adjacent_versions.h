// Finds the times at which one version of a key ends and the next starts.
//
// A join would read the table twice more and hash whole rows. This works from the caller's one scan instead, and keeps
// only the key, the time and a digest of the values. Different digests prove an update. Equal ones prove nothing, so
// then the join decides after all.
#pragma once

#include "catalog/table.h"
#include "pg/tapes.h"

namespace zipper {

class AdjacentVersions {
 public:
  // Those after `from`, up to and including `to`.
  AdjacentVersions(const Table& table, Time from, Time to);

  // For each version that is in force at some time from `from` through `to`.
  void add(Row row, Period period);
  // Gives the time of each such pair, if all are sure to be updates. If not it returns false, and what it gave is void.
  bool report_updates(Callback<Time> each);
  // Gives a time, the number of such pairs at it, and how many of those change a compared value.
  void report_by_join(Callback<Time, int64, int64> each) const;

 private:
  struct Boundary;

  // The boundaries with like hashes: few enough to be matched within the processor's cache.
  struct Bucket {
    StringInfoData bytes;
    LogicalTape* tape;  // holds the earlier ones
    std::size_t spilled;
    std::size_t ends;
  };
  static constexpr std::size_t kBuckets = 64;

  std::span<const char> pack_key(Row row) const;
  bool same_key(const Boundary& left, const Boundary& right) const;
  void spill(Bucket& bucket);
  bool match(const Bucket& bucket, Callback<Time> each) const;

  const Table& table_;
  Time from_;
  Time to_;
  bool has_integer_key_;
  bool needs_join_;
  std::size_t room_;
  MemoryContext memory_;
  LogicalTapeSet* tapes_ = nullptr;
  std::array<Bucket, kBuckets> buckets_{};
  Row left_;
  Row right_;
};

}  // namespace zipper
