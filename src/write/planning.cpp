#include "write/planning.h"

#include "catalog/table.h"
#include "pg/internal_names.h"
#include "write/caller.h"

extern "C" {
#include <optimizer/restrictinfo.h>
}

namespace zipper {
namespace {

planner_hook_type next_planner = nullptr;
get_relation_info_hook_type next_relation_info = nullptr;
// False while plan() is at work on a query whose text shows that it is no foreign key's action.
bool may_plan_action = true;

// nullptr unless writes to the relation make versions.
const Table* versioned_table(Oid relation) {
  Relation opened = table_open(relation, NoLock);
  const Trigger* trigger = find_trigger(opened, "version_row");
  const Table* table = trigger != nullptr && is_enabled(*trigger) ? find_table_above(opened) : nullptr;
  table_close(opened, NoLock);
  return table;
}

Expr* period_column(const Table& table, const char* name, Oid relation, int range_index) {
  return reinterpret_cast<Expr*>(makeVar(range_index, get_attnum(relation, name), table.calendar.type(),
                                         table.calendar.modifier(), InvalidOid, 0));
}

Expr* is_in_force_now(const Table& table, Expr* start, Expr* end) {
  Const* relation = makeConst(REGCLASSOID, -1, InvalidOid, sizeof(Oid), ObjectIdGetDatum(table.oid), false, true);
  return reinterpret_cast<Expr*>(
      makeFuncExpr(internal_function("is_current", {REGCLASSOID, ANYELEMENTOID, ANYELEMENTOID}), BOOLOID,
                   lappend(lappend(lappend(NIL, relation), start), end), InvalidOid, InvalidOid, COERCE_EXPLICIT_CALL));
}

Expr* is_current(const Table& table, Oid relation, int range_index) {
  const Calendar& calendar = table.calendar;
  Expr* end = period_column(table, table.settings.end_column, relation, range_index);
  if (table.settings.scheduled || table.has_horizon()) {
    return is_in_force_now(table, period_column(table, table.settings.start_column, relation, range_index), end);
  }
  if (calendar.open_end().isnull) {
    NullTest* test = makeNode(NullTest);
    test->arg = end;
    test->nulltesttype = IS_NULL;
    test->location = -1;
    return reinterpret_cast<Expr*>(test);
  }
  const TypeCacheEntry* type = lookup_type_cache(calendar.type(), TYPECACHE_EQ_OPR);
  Const* open_end =
      makeConst(calendar.type(), -1, InvalidOid, type->typlen, calendar.open_end().value, false, type->typbyval);
  Expr* test =
      make_opclause(type->eq_opr, BOOLOID, false, end, reinterpret_cast<Expr*>(open_end), InvalidOid, InvalidOid);
  set_opfuncid(reinterpret_cast<OpExpr*>(test));
  return test;
}

// A foreign key's action must meet closed versions too, and be refused.
bool may_be_foreign_key_action(const Query& query, Oid relation) {
  if (!may_plan_action || !InNoForceRLSOperation() || query.commandType == CMD_MERGE) return false;
  Relation opened = table_open(relation, NoLock);
  const bool refers = RelationGetFKeyList(opened) != NIL;
  table_close(opened, NoLock);
  return refers;
}

// A rule's action reads the rows that its statement writes, as OLD. It has a copy of that statement's target for this,
// which is the only kind of table that a query reads under a writer's lock.
bool is_target(PlannerInfo* planner, const RelOptInfo& scan) {
  const Query* query = planner->parse;
  if (static_cast<int>(scan.relid) == query->resultRelation) return query->commandType != CMD_INSERT;
  return scan.reloptkind == RELOPT_BASEREL && planner_rt_fetch(scan.relid, planner)->rellockmode == RowExclusiveLock;
}

// A condition of the scan itself comes before the statement's own, and below the join of a MERGE. Partitions inherit
// it.
void restrict_target(PlannerInfo* planner, Oid relation, bool is_parent, RelOptInfo* scan) {
  if (next_relation_info != nullptr) next_relation_info(planner, relation, is_parent, scan);
  if (!is_target(planner, *scan)) return;
  const Table* table = versioned_table(relation);
  if (table == nullptr || may_be_foreign_key_action(*planner->parse, relation)) return;
  scan->baserestrictinfo =
      lappend(scan->baserestrictinfo,
              make_simple_restrictinfo(planner, is_current(*table, relation, static_cast<int>(scan->relid))));
  scan->baserestrict_min_security = 0;
  // The settings are the parent's.
  planner->glob->relationOids = lappend_oid(planner->glob->relationOids, table->oid);
}

PlannedStmt* plan(Query* query, const char* text, int options, ParamListInfo parameters) {
  aim_conflict_at_current(query);
  for (const ListCell& cell : cells(query->hasModifyingCTE ? query->cteList : NIL)) {
    aim_conflict_at_current(reinterpret_cast<Query*>(static_cast<CommonTableExpr*>(cell.ptr_value)->ctequery));
  }
  const bool outer = std::exchange(may_plan_action, is_foreign_key_action(text));
  PlannedStmt* planned = (next_planner != nullptr ? next_planner : standard_planner)(query, text, options, parameters);
  may_plan_action = outer;
  return planned;
}

}  // namespace

void install_planning_hooks() {
  next_planner = std::exchange(planner_hook, plan);
  next_relation_info = std::exchange(get_relation_info_hook, restrict_target);
}

void aim_conflict_at_current(Query* query) {
  if (query->onConflict == nullptr || query->onConflict->arbiterElems == NIL) return;
  const Oid target = rt_fetch(query->resultRelation, query->rtable)->relid;
  const Table* table = versioned_table(target);
  if (table == nullptr) return;
  Names named;
  for (const ListCell& cell : cells(query->onConflict->arbiterElems)) {
    const auto* column = reinterpret_cast<const Var*>(static_cast<InferenceElem*>(cell.ptr_value)->expr);
    if (!IsA(column, Var) || column->varattno <= 0) return;
    const char* name = get_attname(target, column->varattno, false);
    if (!has_name(named, name)) named.push_back(name);
  }
  if (!same_names(named, table->settings.key)) return;
  InferenceElem* end = makeNode(InferenceElem);
  end->expr = reinterpret_cast<Node*>(period_column(*table, table->settings.end_column, target, query->resultRelation));
  query->onConflict->arbiterElems = lappend(query->onConflict->arbiterElems, end);
}

}  // namespace zipper
