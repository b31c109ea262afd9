// Rollback, retract, prune, erase, restore and check. What the table had rejected before it was distributed stays on
// the coordinator.
#include "amend/rejected.h"
#include "catalog/key_json.h"
#include "citus/cluster.h"
#include "citus/coordinator.h"
#include "citus/together.h"
#include "evidence/batch.h"
#include "records/upkeep.h"
#include "rejects/rejects.h"

namespace zipper {
namespace {

std::span<const Shard> shards_to_amend(const Table& table, bool dry_run, bool in_parallel = true) {
  const Cluster cluster(table);
  if (!dry_run) cluster.enlist(in_parallel);
  return cluster.all();
}

}  // namespace

RollbackCounts roll_back_distributed(const Table& table, Time to, bool dry_run, bool force) {
  if (!dry_run && to != kNever) forget_rejects(table, to + 1, kNever);
  return roll_back_together(table, shards_to_amend(table, dry_run), to, dry_run, force);
}

int64 retract_distributed(const Table& table, Time at, bool dry_run) {
  if (!dry_run) forget_rejects(table, at, at);
  return retract_together(table, shards_to_amend(table, dry_run), at, dry_run);
}

int64 prune_distributed(const Table& table, Time before, bool dry_run) {
  const int64 removed = prune_together(table, shards_to_amend(table, dry_run), before, dry_run);
  if (dry_run) return removed;
  if (before != kDawn) forget_rejects(table, kDawn, before + -1);
  // zipper_rollback_preview looks for it here.
  record_times(table, kPruneMark, {&before, 1});
  return removed;
}

int64 erase_distributed(const Table& table, Datum key_as_jsonb, bool dry_run) {
  const Row key = parse_key(table, key_as_jsonb);
  if (!dry_run) {
    erase_records(table, key);
    erase_rejected(table, key);
  }
  return erase_together(table, shards_to_amend(table, dry_run, false), key, dry_run);
}

Counts restore_distributed(const Table& table, Time at, Row key, bool dry_run) {
  Cluster cluster(table);
  if (!dry_run) cluster.enlist(!key);
  return restore_together(table, key ? cluster.all().subspan(cluster.route(key), 1) : cluster.all(), at, key, dry_run);
}

void check_distributed(const Table& table, const ResultRows& result) { check_together(Cluster(table).all(), result); }

}  // namespace zipper
