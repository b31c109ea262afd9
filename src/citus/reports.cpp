// zipper_check, zipper_counts and zipper_rejects: each shard answers for its own keys.
#include "citus/cluster.h"
#include "citus/coordinator.h"
#include "store/row_sorter.h"

namespace zipper {

void check_distributed(const Table& table, const ResultRows& result) {
  const Cluster cluster(table);
  cluster.call(cluster.all(), {"zipper_check", {}, "problem, key, detail", {TEXTOID, JSONBOID, TEXTOID}},
               [&](const Shard& /*shard*/, Row row) {
                 result.add({row.get(0), row.get(1), row.get(2)});
               });
}

// All shards give the same times, in rising order.
void list_counts_distributed(const Table& table, const Steps& steps, const ResultRows& result) {
  struct Sums {
    TimestampTz at;
    std::array<int64, 4> counts;
  };
  Vector<Sums> sums;
  const Cluster cluster(table);
  const ShardCall call{"zipper_counts",
                       {time_parameter(steps.from), time_parameter(steps.to), {INTERVALOID, steps.interval}},
                       "*",
                       {TIMESTAMPTZOID, INT8OID, INT8OID, INT8OID, INT8OID}};
  cluster.call(cluster.all(), call, [&](const Shard& /*shard*/, Row row) {
    const TimestampTz at = DatumGetTimestampTz(row.values[0]);
    if (sums.empty() || sums.back().at < at) sums.push_back({at, {}});
    Sums& own = *std::ranges::lower_bound(sums, at, {}, &Sums::at);
    Assert(own.at == at);
    for (std::size_t column = 0; column < own.counts.size(); ++column)
      own.counts.at(column) += DatumGetInt64(row.values[column + 1]);
  });
  MemoryContext scratch = make_context();
  for (const Sums& each : sums) {
    in_scratch(scratch, [&] {
      result.add({not_null(TimestampTzGetDatum(each.at)), bigint_value(each.counts[0]), bigint_value(each.counts[1]),
                  bigint_value(each.counts[2]), bigint_value(each.counts[3])});
    });
  }
}

// By load, and within a load by shard.
void list_rejects_distributed(const Table& table, const ResultRows& result) {
  enum Extra : std::uint8_t { kLoad, kShard, kPlace, kReason, kData };
  RowSorter rows(table, 0, {INT8OID, INT8OID, INT8OID, TEXTOID, JSONBOID}, kReason);
  const int extras = table.width();
  const Row no_key = make_row(table.width());
  const Cluster cluster(table);
  cluster.call(
      cluster.all(), {"zipper_rejects", {}, "*", {INT8OID, TEXTOID, JSONBOID}}, [&](const Shard& shard, Row reject) {
        const Row row = rows.start(no_key);
        int column = extras;
        for (const NullableDatum value :
             {reject.get(0), bigint_value(shard.index), bigint_value(rows.size()), reject.get(1), reject.get(2)})
          row.set(column++, value);
        rows.add();
      });
  rows.for_each_key([&](Row first) {
    for (Row row = first; row; row = rows.next())
      result.add({row.get(extras + kLoad), row.get(extras + kReason), row.get(extras + kData)});
  });
  rows.close();
}

}  // namespace zipper
