// The shards of a distributed table, and running queries on them. Citus does all the talking: each query travels inside
// a SELECT on a colocated table, and so within Citus's own distributed transaction.
#pragma once

#include "catalog/table.h"
#include "citus/remote.h"

namespace zipper {

// <table>_evidence, or InvalidOid.
Oid evidence_table(Oid relation);
// The names of a distributed table's shards, by their ranges of hashes, if it is colocated with `table`; else none.
Names colocated_shards(Oid relation, const Table& table);
// nullptr for a table that is not distributed by hash.
const char* distribution_column(Oid relation);
// Until the transaction ends.
void set_for_transaction(const char* setting, const char* value);

class Cluster {
 public:
  explicit Cluster(const Table& table);

  // By their ranges of hashes.
  std::span<const Shard> all() const { return shards_; }
  const Column& column() const { return *column_; }
  // The index of the row's shard.
  int route(Row row);
  // Call it before any query that writes. Citus takes a SELECT for a read, so this has it lock each shard against a
  // move, and commit in two phases. With `in_parallel`, a worker's shards each get a connection.
  void enlist(bool in_parallel) const;
  // The least and the greatest hash of a shard.
  std::pair<int32, int32> range(const Shard& shard) const;

 private:
  const Table& table_;
  const Column* column_;
  MemoryContext context_ = CurrentMemoryContext;
  Vector<Shard> shards_;
  Vector<int32> least_hashes_;
  int64 most_on_a_node_ = 0;
};

// The hash by which Citus places the row.
int32 distribution_hash(const Table& table, const Column& column, Row row);

}  // namespace zipper
