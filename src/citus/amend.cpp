// Rollback, retract, correct, compact, prune, erase, restore and repair: the shards run the same function, and the
// coordinator adds up their results and records the load.
#include "amend/rejected.h"
#include "catalog/key_json.h"
#include "citus/cluster.h"
#include "citus/coordinator.h"
#include "evidence/gaps.h"

namespace zipper {
namespace {

// One call, on all shards or on that of one key.
class Amendment {
 public:
  Amendment(const Table& table, const char* action, std::optional<Time> at, Row key, bool dry_run)
      : load{action}, cluster_(table), dry_run_(dry_run) {
    if (at) load.times = {*at, *at};
    shards_ = key ? std::span(&cluster_.route(key), 1) : cluster_.all();
    if (!dry_run) load.id = cluster_.begin_load(!key);
  }

  // Adds each column of the shards' results, which are bigints, to one of `sums`.
  void run(const ShardCall& call, std::initializer_list<int64*> sums, const char* (*columns)(const Shard&) = nullptr) {
    Names statements;
    for (const Shard& shard : shards_) {
      statements.push_back(cluster_.statement(
          shard, {call.function, call.arguments, columns != nullptr ? columns(shard) : call.columns}));
    }
    Vector<Oid> types;
    while (types.size() < sums.size()) types.push_back(INT8OID);
    cluster_.ask(shards_, statements, call.arguments, types, [&](const Shard& /*shard*/, Row row) {
      for (std::size_t column = 0; column < sums.size(); ++column)
        *sums.begin()[column] += DatumGetInt64(row.values[column]);
    });
  }

  std::optional<int64> record() const {
    return dry_run_ ? std::nullopt : std::optional(record_load(cluster_.table(), load));
  }

  Load load;

 private:
  Cluster cluster_;
  std::span<const Shard> shards_;
  bool dry_run_;
};

// A shard has the caller's time zone, so it reads this back as the same time.
Parameter time_argument(const Table& table, Time time) { return time_parameter(table.calendar.to_result(time)); }

Parameter key_argument(const Table& table, Row key) {
  if (!key) return {JSONBOID, 0, true};
  const int level = use_portable_output();
  const Datum json = KeyJson(table).of(key);
  restore_settings(level);
  return {JSONBOID, json};
}

}  // namespace

RollbackCounts roll_back_distributed(const Table& table, Time to, bool dry_run, bool force) {
  Amendment rollback(table, "rollback", to, {}, dry_run);
  RollbackCounts counts;
  int64 shards_with_versions = 0;
  // One shard may well be emptied, so each is forced, and says whether it had more versions than it removed.
  rollback.run({"zipper_rollback", {time_argument(table, to), boolean_parameter(dry_run), boolean_parameter(true)}},
               {&counts.removed, &counts.reopened, &shards_with_versions}, [](const Shard& shard) -> const char* {
                 return psprintf("removed, reopened, EXISTS (SELECT FROM %s OFFSET removed)::integer", shard.name);
               });
  if (!force) guard_against_emptying(table, to, counts.removed, shards_with_versions);
  if (to != kNever) rollback.load.forgets = {to + 1, kNever};
  rollback.load.counts = {.updated = counts.reopened, .deleted = counts.removed};
  rollback.record();
  return counts;
}

int64 retract_distributed(const Table& table, Time at, bool dry_run) {
  return retract_key_distributed(table, {}, at, dry_run);
}

// Without a key, it retracts all.
int64 retract_key_distributed(const Table& table, Row key, Time at, bool dry_run) {
  Amendment retract(table, "retract", at, key, dry_run);
  int64& changed = retract.load.counts.updated;
  retract.run({"zipper_retract", {time_argument(table, at), boolean_parameter(dry_run), key_argument(table, key)}},
              {&changed});
  if (!key) retract.load.forgets = {at, at};
  retract.record();
  return changed;
}

Corrected correct_distributed(const Table& table, Row key, std::optional<Datum> changes, TimestampTz from,
                              std::optional<TimestampTz> to, bool dry_run) {
  const Time start = table.calendar.from_argument(from);
  Amendment correct(table, "correct", start, key, dry_run);
  int64& versions = changes ? correct.load.counts.updated : correct.load.counts.deleted;
  correct.run({"zipper_correct",
               {key_argument(table, key),
                {JSONBOID, changes.value_or(0), !changes},
                time_parameter(from),
                {TIMESTAMPTZOID, TimestampTzGetDatum(to.value_or(0)), !to},
                boolean_parameter(dry_run)},
               "versions_changed"},
              {&versions});
  return {correct.record(), versions};
}

int64 compact_distributed(const Table& table, bool dry_run) {
  Amendment compact(table, "compact", std::nullopt, {}, dry_run);
  compact.run({"zipper_compact", {boolean_parameter(dry_run)}}, {&compact.load.counts.deleted});
  compact.record();
  return compact.load.counts.deleted;
}

int64 prune_distributed(const Table& table, Time before, bool dry_run) {
  Amendment prune(table, "prune", before, {}, dry_run);
  int64& removed = prune.load.counts.deleted;
  prune.run({"zipper_prune", {time_argument(table, before), boolean_parameter(dry_run)}}, {&removed});
  if (!prune.record()) return removed;
  if (table.settings.journal) align_journals(table);
  // Queries look for it on the coordinator.
  mark_pruned(table, {before, before});
  return removed;
}

int64 erase_distributed(const Table& table, Datum key_as_jsonb, bool dry_run, bool tell_feed) {
  const Row key = parse_key(table, key_as_jsonb);
  Amendment erase(table, "erase", std::nullopt, key, dry_run);
  int64& removed = erase.load.counts.deleted;
  erase.run({"zipper_erase", {key_argument(table, key), boolean_parameter(dry_run), boolean_parameter(tell_feed)}},
            {&removed});
  // What a repair sets aside is on the coordinator.
  if (erase.record()) erase_rejected(table, key);
  return removed;
}

Counts restore_distributed(const Table& table, Time at, Row key, const char* columns, bool dry_run) {
  Amendment restore(table, "restore", at, key, dry_run);
  Counts& counts = restore.load.counts;
  restore.run(
      {"zipper_restore",
       {time_argument(table, at), key_argument(table, key), boolean_parameter(dry_run), text_parameter(columns)}},
      {&counts.inserted, &counts.updated, &counts.deleted});
  restore.record();
  return counts;
}

void repair_distributed(const Table& table, const ResultRows& result) {
  enum Answer : std::uint8_t { kProblem, kKey, kDetail, kRemoved, kUpdated };
  Cluster cluster(table);
  Load load{.action = "repair"};
  load.id = cluster.begin_load(true);
  Rejected rejected(table);
  cluster.call(cluster.all(), {"zipper_internal.repair_shard", {}, "*", {TEXTOID, JSONBOID, TEXTOID, TEXTOID, INT8OID}},
               [&](const Shard& /*shard*/, Row answer) {
                 if (!answer.nulls[kProblem]) result.add({answer.get(kProblem), answer.get(kKey), answer.get(kDetail)});
                 if (!answer.nulls[kUpdated]) load.counts.updated += DatumGetInt64(answer.values[kUpdated]);
                 if (answer.nulls[kRemoved]) return;
                 rejected.add(OidInputFunctionCall(F_RECORD_IN, TextDatumGetCString(answer.values[kRemoved]),
                                                   table.descriptor->tdtypeid, -1));
                 ++load.counts.deleted;
               });
  rejected.flush();
  record_load(table, load);
}

}  // namespace zipper
