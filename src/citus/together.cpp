// Rollback, retract, prune, erase and restore: each shard runs the same function, and the parent adds up and keeps a
// ledger.
#include "citus/together.h"
#include "catalog/key_json.h"
#include "catalog/ledger.h"
#include "catalog/rights.h"

namespace zipper {
namespace {

int64 sum_of(std::span<const Shard> shards, const char* function, Parameter argument, bool dry_run) {
  int64 sum = 0;
  ask(
      shards,
      [&](const Shard& shard) {
        return shard.call("*", shard.function(function), {argument, boolean_parameter(dry_run)});
      },
      {INT8OID}, [&](int /*shard*/, Row row) { sum += DatumGetInt64(row.values[0]); });
  return sum;
}

// A date in the key is read with the caller's DateStyle and TimeZone, which the shards do not have.
Parameter key_on_shard(const Table& table, Row key) {
  if (!key) return {JSONBOID, 0, true};
  const int level = use_portable_output();
  const Datum json = KeyJson(table).of(key);
  restore_settings(level);
  return {JSONBOID, json};
}

}  // namespace

RollbackCounts roll_back_together(const Table& table, std::span<const Shard> shards, Time to, bool dry_run,
                                  bool force) {
  Load load{.action = "rollback", .times = std::pair{to, to}};
  // One shard may well be emptied, so each is forced, and says whether it had more versions than it removed.
  const auto roll_back_one = [&](const Shard& shard) {
    return shard.call(psprintf("removed, reopened, EXISTS (SELECT FROM %s OFFSET removed)", shard.table),
                      shard.function("zipper_rollback"),
                      {time_on_shard(table.calendar, to), boolean_parameter(dry_run), boolean_parameter(true)});
  };
  RollbackCounts counts;
  int64 shards_with_versions = 0;
  ask(shards, roll_back_one, {INT8OID, INT8OID, BOOLOID}, [&](int /*shard*/, Row row) {
    counts.removed += DatumGetInt64(row.values[0]);
    counts.reopened += DatumGetInt64(row.values[1]);
    if (DatumGetBool(row.values[2])) ++shards_with_versions;
  });
  if (!force) guard_against_emptying(table, to, counts.removed, shards_with_versions);
  if (dry_run) return counts;
  if (to != kNever) load.forgets = {to + 1, kNever};
  load.counts = {.updated = counts.reopened, .deleted = counts.removed};
  record_load(table, load);
  return counts;
}

int64 retract_together(const Table& table, std::span<const Shard> shards, Time at, bool dry_run) {
  Load load{.action = "retract", .times = std::pair{at, at}};
  load.counts.updated = sum_of(shards, "zipper_retract", time_on_shard(table.calendar, at), dry_run);
  if (!dry_run) {
    load.forgets = {at, at};
    record_load(table, load);
  }
  return load.counts.updated;
}

int64 prune_together(const Table& table, std::span<const Shard> shards, Time before, bool dry_run) {
  Load load{.action = "prune", .times = std::pair{before, before}};
  load.counts.deleted = sum_of(shards, "zipper_prune", time_on_shard(table.calendar, before), dry_run);
  if (!dry_run) record_load(table, load);
  return load.counts.deleted;
}

int64 erase_together(const Table& table, std::span<const Shard> shards, Row key, bool dry_run) {
  Load load{.action = "erase"};
  load.counts.deleted = sum_of(shards, "zipper_erase", key_on_shard(table, key), dry_run);
  if (!dry_run) record_load(table, load);
  return load.counts.deleted;
}

Counts restore_together(const Table& table, std::span<const Shard> shards, Time at, Row key, bool dry_run) {
  Load load{.action = "restore", .times = std::pair{at, at}};
  const auto restore_one = [&](const Shard& shard) {
    return shard.call("*", shard.function("zipper_restore"),
                      {time_on_shard(table.calendar, at), key_on_shard(table, key), boolean_parameter(dry_run)});
  };
  Counts& counts = load.counts;
  ask(shards, restore_one, {INT8OID, INT8OID, INT8OID}, [&](int /*shard*/, Row row) {
    counts.inserted += DatumGetInt64(row.values[0]);
    counts.updated += DatumGetInt64(row.values[1]);
    counts.deleted += DatumGetInt64(row.values[2]);
  });
  if (counts.deleted > 0) require_rights(table.oid, ACL_DELETE);
  if (!dry_run) record_load(table, load);
  return counts;
}

void check_together(std::span<const Shard> shards, const ResultRows& result) {
  ask(
      shards, [](const Shard& shard) { return shard.call("problem, key, detail", shard.function("zipper_check")); },
      {TEXTOID, JSONBOID, TEXTOID},
      [&](int /*shard*/, Row row) {
        result.add({row.get(0), row.get(1), row.get(2)});
      });
}

}  // namespace zipper
