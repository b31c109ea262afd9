// The journal of a distributed table. Each shard has the loads that reached it, under the ids and seq numbers that
// records/origin.h gives to all shards alike. So the table's journal is the union of theirs:
//
//   shard A    load 7 (seq 9)                       load 11 (seq 12)
//   shard B    load 7 (seq 9)    load 8 (seq 10)
//
// An undo of load 8 runs on B alone. To show the table as it was after load 8, A takes back all that has a higher seq.
#include "citus/cluster.h"
#include "citus/coordinator.h"
#include "journal/loads.h"
#include "store/row_sorter.h"

namespace zipper {
namespace {

// The columns of zipper_journal, after one by which they are sorted.
enum Listed : std::uint8_t {
  kOrder,
  kId,
  kSeq,
  kAction,
  kCommittedAt,
  kRole,
  kActor,
  kNote,
  kAdded,
  kChanged,
  kRemoved,
  kUndoneBy,
  kListed
};

struct FoundLoad {
  // Those that have the load.
  Vector<Shard> shards;
  // 0 until it commits.
  int64 seq = 0;
  TimestampTz committed_at = DT_NOEND;
  // Of the shards that lack it, the highest id and the latest time at which a journal starts.
  JournalLoad start{.action = kStartAction, .committed_at = DT_NOBEGIN};
};

// No load has the id 0.
FoundLoad look_for_load(const Cluster& cluster, int64 id) {
  FoundLoad found;
  const ShardCall call{
      "zipper_internal.find_load", {bigint_parameter(id)}, "*", {BOOLOID, INT8OID, INT8OID, TIMESTAMPTZOID}};
  cluster.call(cluster.all(), call, [&](const Shard& shard, Row row) {
    if (DatumGetBool(row.values[0])) {
      found.shards.push_back(shard);
      found.committed_at = DatumGetTimestampTz(row.values[3]);
      found.seq = std::max(found.seq, DatumGetInt64(row.values[2]));
    } else {
      found.start.id = std::max(found.start.id, DatumGetInt64(row.values[1]));
      found.start.committed_at = std::max(found.start.committed_at, DatumGetTimestampTz(row.values[3]));
    }
  });
  return found;
}

FoundLoad find_load(const Cluster& cluster, int64 id) {
  const FoundLoad found = look_for_load(cluster, id);
  if (found.shards.empty()) refuse_missing_load(cluster.table(), id, found.start);
  // A trim stops at a transaction that is just committing, and so may have gone further on another shard.
  if (found.committed_at <= found.start.committed_at && id <= found.start.id)
    refuse_missing_load(cluster.table(), id, found.start);
  return found;
}

// Each load once, in the order of zipper_journal. The row has the columns of Listed.
void for_each_load(const Cluster& cluster, Callback<Row> visit) {
  const Table& table = cluster.table();
  const std::initializer_list<Oid> types{INT8OID, INT8OID, INT8OID, TEXTOID, TIMESTAMPTZOID, TEXTOID,
                                         TEXTOID, TEXTOID, INT8OID, INT8OID, INT8OID,        INT8OID};
  const Row no_key = make_row(table.width());
  const auto listed = [&](Row row) { return Row{row.values + table.width(), row.nulls + table.width()}; };
  const auto add = [&](RowSorter& sorter, Row load) {
    const Row row = listed(sorter.start(no_key));
    for (int column = 0; column < kListed; ++column) row.set(column, load.get(column));
    sorter.add();
  };
  RowSorter by_id(table, 0, types, 1);
  cluster.call(cluster.all(), {"zipper_journal", {}, "load_id, *", types},
               [&](const Shard& /*shard*/, Row row) { add(by_id, row); });

  RowSorter by_seq(table, 0, types, 2);
  MemoryContext scratch = make_context();
  by_id.for_each_key([&](Row next) {
    while (next) {
      in_scratch(scratch, [&] {
        const Row sum = listed(by_id.keep());
        for (next = by_id.next(); next && listed(next).values[kId] == sum.values[kId]; next = by_id.next()) {
          const Row part = listed(next);
          for (const Listed count : {kAdded, kChanged, kRemoved}) {
            sum.values[count] = Int64GetDatum(DatumGetInt64(sum.values[count]) + DatumGetInt64(part.values[count]));
          }
          if (part.nulls[kSeq]) sum.set(kSeq, kNull);
        }
        // The loads that have no seq yet come last.
        sum.set(kOrder, sum.nulls[kSeq] ? bigint_value(PG_INT64_MAX) : sum.get(kSeq));
        add(by_seq, sum);
      });
    }
  });
  by_id.close();
  by_seq.for_each_key([&](Row first) {
    for (Row row = first; row; row = by_seq.next()) in_scratch(scratch, [&] { visit(listed(row)); });
  });
  by_seq.close();
}

void trim_shards(const Cluster& cluster, TimestampTz before) {
  cluster.tell_all({"zipper_trim_journal", {time_parameter(before)}, ""});
}

}  // namespace

void list_journal_distributed(const Table& table, const ResultRows& result) {
  for_each_load(Cluster(table), [&](Row load) {
    result.add({load.get(kId), load.get(kSeq), load.get(kAction), load.get(kCommittedAt), load.get(kRole),
                load.get(kActor), load.get(kNote), load.get(kAdded), load.get(kChanged), load.get(kRemoved),
                load.get(kUndoneBy)});
  });
}

void list_known_distributed(const Table& table, const KnownPoint& point, Callback<Row> visit) {
  const Cluster cluster(table);
  const std::optional<TimestampTz> at = point.at;
  const std::optional<int64> load = point.load;
  const int64 seq = load ? find_load(cluster, *load).seq : 0;
  Vector<Oid> types;
  for (const Column& column : table.columns) {
    if (column.kind != ColumnKind::kDropped) types.push_back(getBaseType(table.attribute(column.index).atttypid));
  }
  Names statements;
  for (const Shard& shard : cluster.all()) {
    statements.push_back(psprintf(
        "SELECT * FROM zipper_internal.known_on_shard(NULL::%s, $1::timestamptz, $2::bigint, $3::bigint)", shard.name));
  }
  const std::array parameters{Parameter{TIMESTAMPTZOID, TimestampTzGetDatum(at.value_or(0)), !at},
                              bigint_parameter(load.value_or(0)), bigint_parameter(seq)};
  cluster.ask(cluster.all(), statements, parameters, types, [&](const Shard& /*shard*/, Row values) {
    const Row row = make_row(table.width());
    int next = 0;
    for (const Column& column : table.columns) {
      if (column.kind != ColumnKind::kDropped) row.set(column.index, values.get(next++));
    }
    visit(row);
  });
}

UndoResult undo_distributed(const Table& table, int64 load, bool dry_run) {
  Cluster cluster(table);
  Load undo{.action = "undo", .undoes = load};
  if (!dry_run) undo.id = cluster.begin_load(true);
  Repeats repeats;
  const ShardCall call{"zipper_internal.undo_on_shard",
                       {bigint_parameter(load), boolean_parameter(dry_run)},
                       "*",
                       {INT8OID, INT8OID, INT8OID}};
  cluster.call(find_load(cluster, load).shards, call, [&](const Shard& /*shard*/, Row row) {
    undo.counts.updated += DatumGetInt64(row.values[0]);
    if (!row.nulls[1])
      repeats.add({DatumGetInt64(row.values[1]), static_cast<core::Echoes::Kind>(DatumGetInt64(row.values[2]))});
  });
  return {dry_run ? std::nullopt : std::optional(record_load(table, undo)), undo.counts.updated, repeats};
}

int64 trim_journal_distributed(const Table& table, TimestampTz before) {
  const Cluster cluster(table);
  cluster.enlist(false);
  int64 removed = 0;
  for_each_load(cluster, [&](Row load) {
    if (!load.nulls[kSeq] && DatumGetTimestampTz(load.values[kCommittedAt]) < before) ++removed;
  });
  trim_shards(cluster, before);
  return removed;
}

// A load that was left on only some shards would be undone on only those.
void align_journals(const Table& table) {
  const Cluster cluster(table);
  trim_shards(cluster, look_for_load(cluster, 0).start.committed_at + 1);
}

}  // namespace zipper
