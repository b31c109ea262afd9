// The shards of a parent table: where they are, how they are tracked, and which one holds a key.
#pragma once

#include "catalog/table.h"
#include "shard/remote.h"

namespace zipper {

// One thing that a shard tells about its table, such as a setting or a column.
struct Fact {
  const char* name;
  const char* value;
  bool must_agree = true;
};
Vector<Fact> facts_of(const Table& table);

class Shards {
 public:
  // Asks each for its facts. Refuses (0A000) a parent that is not hashed over postgres_fdw tables.
  explicit Shards(Oid parent);

  std::span<const Shard> all() const { return shards_; }
  // As the first shard has it.
  const char* setting(const char* name) const;
  // Refuses (55000) a shard whose columns or settings differ from the parent's.
  void require_alike(const Table& parent) const;
  // The index of the row's shard.
  int route(Row row) const;

 private:
  Oid parent_;
  Vector<Shard> shards_;
  Vector<Vector<Fact>> facts_;
  // The partition key.
  Vector<int> columns_;
  Vector<FmgrInfo> hash_functions_;
  Vector<Oid> collations_;
  // A shard's index for each remainder of the greatest modulus, or -1.
  Vector<int> by_remainder_;
};

// postgres_fdw's connections are in UTC, so there this is cast back to the same time.
Parameter time_on_shard(const Calendar& calendar, Time time);

}  // namespace zipper
