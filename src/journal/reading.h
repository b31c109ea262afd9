// The rows of zipper_journal and zipper_known, as the calling statement's snapshot shows them. The caller
// may read the whole table.
#pragma once

#include "catalog/table.h"
#include "pg/call.h"

namespace zipper {

// It has one of `at` and `load`.
struct KnownPoint {
  std::optional<TimestampTz> at;
  std::optional<int64> load;
  // For a shard, which the load may not have reached: the load's seq, or 0 if it is this transaction's.
  std::optional<int64> seq{};
};

void list_journal(const Table& table, const ResultRows& result);
void list_known(const Table& table, const KnownPoint& point, Callback<Row> visit);
// At least that key's versions, at the cost of what the key has. A key with a NULL has none. Not for a shard.
void list_known_of_key(const Table& table, const KnownPoint& point, Row key, Callback<Row> visit);

}  // namespace zipper
