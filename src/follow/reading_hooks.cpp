#include "follow/reading_hooks.h"

#include "follow/queue.h"

namespace zipper {
namespace {

ExecutorStart_hook_type next_start = nullptr;
ProcessUtility_hook_type next_utility = nullptr;

// A wrapper such as postgres_fdw may have ended its remote transactions by then, and one more would crash the server.
void refuse_foreign_table(const RangeTblEntry& entry) {
  const bool routes_rows = entry.relkind == RELKIND_PARTITIONED_TABLE && entry.rellockmode == RowExclusiveLock;
  if (entry.relkind != RELKIND_FOREIGN_TABLE &&
      std::ranges::none_of(
          cells(routes_rows ? find_all_inheritors(entry.relid, NoLock, nullptr) : NIL),
          [](const ListCell& cell) { return get_rel_relkind(cell.oid_value) == RELKIND_FOREIGN_TABLE; })) {
    return;
  }
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("a trigger on a history cannot use foreign table \"%s\"", get_rel_name(entry.relid)),
          errdetail("A history is written as its transaction commits."),
          errhint("Put the trigger on the followed table."));
}

void flush_for_query(const QueryDesc& query) {
  // The functions of a parallel plan may read any history, and cannot write.
  if (query.plannedstmt->parallelModeNeeded) flush_for_snapshot(InvalidOid, query.snapshot);
  for (const ListCell& cell : cells(query.plannedstmt->rtable)) {
    const auto& entry = *static_cast<RangeTblEntry*>(cell.ptr_value);
    if (entry.rtekind != RTE_RELATION) continue;
    if (is_writing_for_commit()) refuse_foreign_table(entry);
    flush_for_snapshot(entry.relid, query.snapshot);
  }
}

void start(QueryDesc* query, int flags) {
  if (has_queued_changes() && (flags & EXEC_FLAG_EXPLAIN_ONLY) == 0 && query->snapshot != nullptr)
    flush_for_query(*query);
  (next_start != nullptr ? next_start : standard_ExecutorStart)(query, flags);
}

// COPY reads a table without the executor. The further arguments differ between PostgreSQL's versions.
template <typename... Rest>
void process_utility(PlannedStmt* plan, Rest... rest) {
  const auto* copy = reinterpret_cast<const CopyStmt*>(plan->utilityStmt);
  if (has_queued_changes() && IsA(copy, CopyStmt) && !copy->is_from && copy->relation != nullptr) {
    const Oid relation = RangeVarGetRelid(copy->relation, NoLock, true);
    if (OidIsValid(relation)) flush_for_snapshot(relation, GetActiveSnapshot());
  }
  (next_utility != nullptr ? next_utility : standard_ProcessUtility)(plan, rest...);
}

}  // namespace

void install_history_reading_hooks() {
  next_start = std::exchange(ExecutorStart_hook, start);
  next_utility = ProcessUtility_hook;
  ProcessUtility_hook = process_utility;
}

}  // namespace zipper
