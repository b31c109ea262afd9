// The planner hook makes a query read the past. The others close the ways round it, each of which would show the
// present in silence:
//
//   COPY of a table                        is given a query
//   a set-returning SQL function           is not inlined, which the planner would do after the hook
//   a plan in a cache                      is dropped when the time changes (travel/setting.cpp)
//   a plan that a running function holds   is refused, as each plan is marked with its time
//   a function that an open cursor calls   is refused once the session reads another time than the cursor
//   any other scan of a followed table     is refused as it is planned
#include "travel/hooks.h"

#include "travel/known_time.h"
#include "travel/read_only.h"
#include "travel/rewrite.h"
#include "travel/setting.h"

extern "C" {
#include <access/parallel.h>
#include <catalog/pg_language.h>
#include <tcop/pquery.h>
}

namespace zipper {
namespace {

planner_hook_type next_planner = nullptr;
get_relation_info_hook_type next_relation_info = nullptr;
needs_fmgr_hook_type next_needs_hook = nullptr;
ExecutorStart_hook_type next_start = nullptr;
ExecutorRun_hook_type next_run = nullptr;
ProcessUtility_hook_type next_utility = nullptr;

// A plan has no place for an extension's notes, other than its list of dependencies. No cache has these numbers.
constexpr int kTimeMark = -7201;
constexpr int kHistoryMark = -7202;

bool runs_cursor_of_other_time = false;

void mark(PlannedStmt* plan, int kind, uint32 value) {
  PlanInvalItem* item = makeNode(PlanInvalItem);
  item->cacheId = kind;
  item->hashValue = value;
  plan->invalItems = lappend(plan->invalItems, item);
}

void for_each_mark(const PlannedStmt& plan, int kind, Callback<uint32> visit) {
  for (const ListCell& cell : cells(plan.invalItems)) {
    const auto& item = *static_cast<const PlanInvalItem*>(cell.ptr_value);
    if (item.cacheId == kind) visit(item.hashValue);
  }
}

bool reads_users_tables(const PlannedStmt& plan) {
  return std::ranges::any_of(cells(plan.rtable), [](const ListCell& cell) {
    const auto& entry = *static_cast<const RangeTblEntry*>(cell.ptr_value);
    return entry.rtekind == RTE_RELATION && entry.relid >= FirstNormalObjectId;
  });
}

// A parallel worker gets its part of a plan without the marks.
bool is_of_other_time(const PlannedStmt& plan) {
  uint32 planned = 0;
  for_each_mark(plan, kTimeMark, [&](uint32 hash) { planned = hash; });
  return planned != travel_hash() && !IsParallelWorker() && reads_users_tables(plan);
}

PlannedStmt* plan(Query* query, const char* text, int options, ParamListInfo parameters) {
  const auto go_on = [&] {
    return (next_planner != nullptr ? next_planner : standard_planner)(query, text, options, parameters);
  };
  if (!is_travelling()) return go_on();
  const uint32 hash = travel_hash();
  const List* histories = travel_query(query);
  PlannedStmt* planned = go_on();
  mark(planned, kTimeMark, hash);
  for (const ListCell& history : cells(histories)) mark(planned, kHistoryMark, history.oid_value);
  // The plan cache does not know of a history's row security.
  planned->dependsOnRole = planned->dependsOnRole || histories != NIL;
  return planned;
}

void refuse_present(PlannerInfo* planner, Oid relation, bool is_parent, RelOptInfo* scan) {
  if (next_relation_info != nullptr) next_relation_info(planner, relation, is_parent, scan);
  if (!is_travelling()) return;
  Relation opened = table_open(relation, NoLock);
  const bool is_followed = find_trigger(opened, "follow_row") != nullptr;
  table_close(opened, NoLock);
  if (!is_followed) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("this statement would read the present of table \"%s\" while travelling", get_rel_name(relation)),
          errhint("Call zipper_travel in a statement of its own, and name the table itself in the query."));
}

bool must_not_be_inlined(Oid function) {
  if (next_needs_hook != nullptr && next_needs_hook(function)) return true;
  HeapTuple tuple = is_travelling() ? SearchSysCache1(PROCOID, ObjectIdGetDatum(function)) : nullptr;
  if (tuple == nullptr) return false;
  const auto& form = *reinterpret_cast<Form_pg_proc>(GETSTRUCT(tuple));
  const bool may_read_tables = form.proretset && form.prolang == SQLlanguageId;
  ReleaseSysCache(tuple);
  return may_read_tables;
}

void require_own_time(const PlannedStmt& plan) {
  if (is_of_other_time(plan)) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("this query was planned before the travel time changed"),
            errhint("Call zipper_travel in a statement of its own, or from PL/pgSQL."));
  }
  if (runs_cursor_of_other_time && reads_users_tables(plan)) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("this cursor was opened before the travel time changed, and calls a function that reads a table"),
            errhint("Fetch its rows before you call zipper_travel."));
  }
}

// Rights are checked before the histories, whose errors tell of their times.
void start(QueryDesc* query, int flags) {
  const PlannedStmt& plan = *query->plannedstmt;
  settle_read_only();
  require_own_time(plan);
  (next_start != nullptr ? next_start : standard_ExecutorStart)(query, flags);
  if (is_travelling()) for_each_mark(plan, kHistoryMark, [](Oid history) { require_travel_time(history); });
}

// The further arguments differ between PostgreSQL's versions.
template <typename... Rest>
void run(QueryDesc* query, Rest... rest) {
  const auto go_on = [&] { (next_run != nullptr ? next_run : standard_ExecutorRun)(query, rest...); };
  settle_read_only();
  if (!is_of_other_time(*query->plannedstmt)) return go_on();
  const bool outer = std::exchange(runs_cursor_of_other_time, true);
  PG_TRY();
  { go_on(); }
  PG_FINALLY();
  { runs_cursor_of_other_time = outer; }
  PG_END_TRY();
}

// A read-only transaction lets this one through.
bool makes_table_by_explain(const Node* statement) {
  const auto* explain = reinterpret_cast<const ExplainStmt*>(statement);
  if (!IsA(statement, ExplainStmt) || !IsA(explain->query, Query)) return false;
  const Node* explained = reinterpret_cast<const Query*>(explain->query)->utilityStmt;
  return explained != nullptr && IsA(explained, CreateTableAsStmt);
}

// BEGIN, SET and their like need no snapshot. A serializable transaction that took its first one while it was read-only
// would have to stay so.
template <typename... Rest>
void process_utility(PlannedStmt* statement, Rest... rest) {
  const auto go_on = [&] { (next_utility != nullptr ? next_utility : standard_ProcessUtility)(statement, rest...); };
  const bool is_set = IsA(statement->utilityStmt, VariableSetStmt);
  if (is_set || IsA(statement->utilityStmt, TransactionStmt) ||
      (!FirstSnapshotSet && !PlannedStmtRequiresSnapshot(statement))) {
    lift_read_only();
    go_on();
    note_own_mode();
    if (FirstSnapshotSet && is_set) settle_read_only();
    return;
  }
  settle_read_only();
  if (is_travelling()) {
    if (makes_table_by_explain(statement->utilityStmt)) refuse_write("make a table");
    statement = travel_copy(statement);
  }
  go_on();
}

}  // namespace

void install_travel_hooks() {
  next_planner = std::exchange(planner_hook, plan);
  next_relation_info = std::exchange(get_relation_info_hook, refuse_present);
  next_needs_hook = std::exchange(needs_fmgr_hook, must_not_be_inlined);
  next_start = std::exchange(ExecutorStart_hook, start);
  next_run = ExecutorRun_hook;
  ExecutorRun_hook = run;
  next_utility = ProcessUtility_hook;
  ProcessUtility_hook = process_utility;
  install_read_only_callback();
}

void note_travel() {
  runs_cursor_of_other_time = false;
  settle_read_only();
}

}  // namespace zipper
