#include "records/upkeep.h"

#include "catalog/rights.h"
#include "records/store.h"
#include "records/writer.h"

extern "C" {
#include <catalog/pg_subscription_rel.h>
}

namespace zipper {
namespace {

// The others hold no column but the key's.
constexpr std::array kKindsWithNames{RecordKind::kRank, RecordKind::kEvent, RecordKind::kListing, RecordKind::kStep,
                                     RecordKind::kColumns};

// The publisher's records arrive changed when its table is, and must not be changed again.
bool are_subscribed(Oid relation) {
  Sql sql = open_records();
  const bool found = sql.run(R"(
      SELECT srsubid FROM pg_subscription_rel WHERE coalesce(pg_partition_root(srrelid), srrelid)::oid = $1
      INTERSECT SELECT srsubid FROM pg_subscription_rel WHERE srrelid = $2)",
                             {oid_parameter(relation), oid_parameter(record_home(relation).heap)}) > 0;
  sql.close();
  return found;
}

}  // namespace

bool is_subscribed_without_records(Oid relation) {
  Relation subscribed = table_open(SubscriptionRelRelationId, AccessShareLock);
  const bool has_none = RelationGetNumberOfBlocks(subscribed) == 0;
  table_close(subscribed, AccessShareLock);
  if (has_none) return false;
  Sql sql = open_records();
  const bool found = sql.run(R"(
      SELECT srsubid FROM pg_subscription_rel WHERE coalesce(pg_partition_root(srrelid), srrelid)::oid = $1
      EXCEPT SELECT srsubid FROM pg_subscription_rel WHERE srrelid = $2)",
                             {oid_parameter(relation), oid_parameter(record_home(relation).heap)}) > 0;
  sql.close();
  return found;
}

bool erase_records(const Table& table, Row key) {
  BatchRewriter rewriter(table);
  bool was_journaled = false;
  for (const RecordKind kind : kKindsWithValues) {
    for_each_batch_of_key(table, kind, key, SnapshotSelf, PG_INT64_MIN, [&](const Batch& batch, RecordSet& records) {
      const std::size_t removed =
          rewriter.filter(batch, records, [&](const RecordReader& reader, std::size_t record, bool& removes) {
            removes = reader.has_key(record, key);
          });
      was_journaled = was_journaled || (removed > 0 && kind == RecordKind::kStep);
    });
  }
  rewriter.close();
  return was_journaled;
}

void prune_records(const Table& table, RecordKind kind, Time before) {
  if (before == kDawn) return;
  BatchRewriter rewriter(table);
  MemoryContext scratch = make_context();
  for (const Batch& batch : BatchScan::in_order(table.oid, kind).first_to(ticks(before) - 1).list()) {
    CHECK_FOR_INTERRUPTS();
    if (batch.last < ticks(before)) {
      remove_batch(batch);
      continue;
    }
    in_scratch(scratch, [&] {
      rewriter.filter(batch, read_batch(batch), [&](const RecordReader& reader, std::size_t record, bool& removes) {
        removes = reader.time(record) < before;
      });
    });
  }
  MemoryContextDelete(scratch);
  rewriter.close();
}

void refile_records(const Table& table) {
  for (const RecordKind kind : kKindsWithValues) refile_records(table, kind);
}

void refile_records(const Table& table, RecordKind kind) {
  const int32 own = table.key.hashing(table.oid);
  const auto is_stale = [&](int32 hashing) { return hashing != own && hashing != kNoHashing; };
  if (std::ranges::none_of(BatchScan::groups(table.oid, kind), is_stale, &BatchGroup::hashing) ||
      are_subscribed(table.oid))
    return;

  require_writable_transaction("the first load after a restore");
  LockDatabaseObject(RelationRelationId, table.oid, 0, ExclusiveLock);
  BatchRewriter rewriter(table);
  BatchScan scan = BatchScan::in_order(table.oid, kind);
  MemoryContext scratch = make_context();
  while (const Batch* batch = scan.next()) {
    if (is_stale(batch->hashing)) in_scratch(scratch, [&] { rewriter.refile(*batch, scan.records()); });
  }
  MemoryContextDelete(scratch);
  scan.close();
  rewriter.close();
  CommandCounterIncrement();
}

void change_batches(Oid relation, RecordKind kind, Callback<Batch&, RecordSet&, bool&> change) {
  if (!BatchScan::in_order(relation, kind).first() || are_subscribed(relation)) return;
  CommandCounterIncrement();
  // The new batches come from a later command than the snapshot, so the scan does not meet them.
  Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
  BatchScan::in_order(relation, kind, snapshot).for_each([&](Batch batch, RecordSet& records) {
    bool is_changed = false;
    change(batch, records, is_changed);
    if (!is_changed) return;
    remove_batch(batch);
    insert_batch(relation, batch, records);
  });
  UnregisterSnapshot(snapshot);
  CommandCounterIncrement();
}

void rename_in_records(Oid relation, const char* from, const char* to) {
  for (const RecordKind kind : kKindsWithNames) {
    change_batches(relation, kind, [&](Batch& /*batch*/, RecordSet& records, bool& is_changed) {
      for (Series* series : records.series()) {
        if (series->label != Label::of_column(from)) continue;
        series->label.name = to;
        is_changed = true;
      }
    });
  }
}

void drop_from_records(Oid relation, const char* column) {
  for (const RecordKind kind : kKindsWithNames) {
    change_batches(relation, kind, [&](Batch& /*batch*/, RecordSet& records, bool& is_changed) {
      is_changed = records.remove_series(Label::of_column(column));
    });
  }
}

}  // namespace zipper
