// The shards of a distributed table, and running queries on them. Citus does all the talking: each query travels inside
// a SELECT on a colocated table, and so within Citus's own distributed transaction.
#pragma once

#include "catalog/table.h"
#include "pg/call.h"

namespace zipper {

struct Shard {
  // Its place among the table's shards, by their ranges of hashes.
  int index;
  int64 id;
  // Qualified and quoted.
  const char* name;
};

// A call of one of zipper's functions, whose first argument is the shard.
struct ShardCall {
  // With the prefix "zipper_internal." where it has one.
  const char* function;
  std::initializer_list<Parameter> arguments{};
  // The result: a list for SELECT, and its types.
  const char* columns = "*";
  std::initializer_list<Oid> types{};
};

class Cluster {
 public:
  // Rows come in no order among the shards, and last for the call.
  using Visit = Callback<const Shard&, Row>;

  explicit Cluster(const Table& table);

  const Table& table() const { return table_; }
  std::span<const Shard> all() const { return shards_; }
  // The key column by which the table is distributed, and its bit.
  const KeyColumn& column() const { return *column_; }
  KeyMask column_mask() const { return KeyMask{1} << (column_ - table_.key.columns().data()); }
  const Shard& route(Row row);
  // The names of the shards of another table, by index, if it is colocated with this one. Else none.
  Names colocated_shards(Oid relation) const;

  // Call one of these two before any query that writes. Citus takes a SELECT for a read, so they have it lock each
  // shard against a move, and commit in two phases. With `in_parallel`, a worker's shards each get a connection.
  void enlist(bool in_parallel) const;
  // Also gives the later calls a load id, and returns that. A dry run gets none, but may write its stages.
  int64 begin_load(bool in_parallel, bool dry_run = false);

  // Each shard runs its own statement, with the caller's rights and settings. The parameters are of type text there.
  void ask(std::span<const Shard> shards, const Names& statements, std::span<const Parameter> parameters,
           std::span<const Oid> types, Visit each) const;
  void call(std::span<const Shard> shards, const ShardCall& call, Visit each) const;
  // On all shards, for a call whose result is not needed.
  void tell_all(const ShardCall& told) const;
  // SELECT columns FROM function(shard, own, $1, ...), where `own` is SQL and may be nullptr.
  const char* statement(const Shard& shard, const ShardCall& call, const char* own = nullptr) const;

  // Has each shard call an internal function with the shard's name, `own`, and the lines, which it then empties.
  // `own` is SQL, or is empty. Both it and `lines` are by a shard's index.
  void send(std::span<const Shard> shards, const char* function, const Names& own,
            std::span<const StringInfo> lines) const;

 private:
  void send_to_one(const Shard& shard, const char* call, StringInfo lines) const;

  const Table& table_;
  const KeyColumn* column_ = nullptr;
  const char* schema_;
  MemoryContext context_ = CurrentMemoryContext;
  Vector<Shard> shards_;
  Vector<int32> least_hashes_;
  // For each shard, once one is known, a value that Citus routes to it.
  Vector<std::optional<Datum>> samples_;
  FmgrInfo hash_{};
  int64 most_on_a_node_ = 0;
  int64 load_id_ = 0;
};

// nullptr for a table that is not distributed by hash.
const char* distribution_column(Oid relation);

// The shard's side of Cluster::ask(). Each row is given as the text of a record, and a NULL says that there are no
// more.
void answer_coordinator(const char* statement, Datum parameters, Datum settings, const ResultRows& result);

}  // namespace zipper
