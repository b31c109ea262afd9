#include "citus/plain_writes.h"

#include "catalog/citus.h"
#include "catalog/table.h"
#include "records/origin.h"

namespace zipper {
namespace {

ExecutorRun_hook_type next_run = nullptr;
ProcessUtility_hook_type next_utility = nullptr;

const Table* table_to_announce(Oid relation) {
  const Table* table = peek_table(relation);
  return table != nullptr && table->settings.distributed && (table->settings.audit || table->settings.journal)
             ? table
             : nullptr;
}

Oid table_of_shard(int64 id) {
  Sql sql;
  const bool found = sql.run("SELECT logicalrelid FROM pg_dist_shard WHERE shardid = $1", {bigint_parameter(id)}) > 0;
  const Oid relation = found ? DatumGetObjectId(sql.value(0, 0).value) : InvalidOid;
  sql.close();
  return relation;
}

// Tells whether the relation is a distributed table that needs it.
bool announce_if_needed(Oid relation) {
  const Table* table = table_to_announce(relation);
  // Citus plans a write of one key on the shard itself, if that is on this server.
  if (table != nullptr && table->shard_id != 0) table = table_to_announce(table_of_shard(table->shard_id));
  if (table == nullptr || !is_citus_table(table->oid)) return false;
  announce_write(*table);
  return true;
}

// A plan of Citus's has no result relations, and does not say whether a WITH clause writes. But it keeps the range
// table.
bool announce_targets(const PlannedStmt& plan) {
  if (plan.resultRelations != NIL) return false;
  bool is_announced = false;
  for (const ListCell& cell : cells(plan.rtable)) {
    const auto& entry = *static_cast<RangeTblEntry*>(cell.ptr_value);
    if (entry.rtekind != RTE_RELATION || entry.rellockmode != RowExclusiveLock) continue;
    is_announced = announce_if_needed(entry.relid) || is_announced;
  }
  return is_announced;
}

// The further arguments differ between PostgreSQL's versions.
template <typename... Rest>
void run(QueryDesc* query, Rest... rest) {
  const auto go_on = [&] { (next_run != nullptr ? next_run : standard_ExecutorRun)(query, rest...); };
  if (!announce_targets(*query->plannedstmt)) return go_on();
  in_transaction_block(go_on);
}

template <typename... Rest>
void process_utility(PlannedStmt* plan, Rest... rest) {
  const auto* copy = reinterpret_cast<const CopyStmt*>(plan->utilityStmt);
  if (IsA(copy, CopyStmt) && copy->is_from && copy->relation != nullptr && has_citus()) {
    const Oid relation = RangeVarGetRelid(copy->relation, RowExclusiveLock, true);
    if (OidIsValid(relation) && is_citus_table(relation)) announce_if_needed(relation);
  }
  (next_utility != nullptr ? next_utility : standard_ProcessUtility)(plan, rest...);
}

}  // namespace

void install_citus_write_hooks() {
  if (!process_shared_preload_libraries_in_progress || !is_citus_loaded()) return;
  next_run = ExecutorRun_hook;
  ExecutorRun_hook = run;
  next_utility = ProcessUtility_hook;
  ProcessUtility_hook = process_utility;
}

}  // namespace zipper
