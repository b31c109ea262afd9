#include "write/planning.h"

#include "catalog/table.h"

namespace zipper {
namespace {

planner_hook_type next_planner = nullptr;

Node* is_current(const Table& table, Oid relation, int range_index) {
  const Calendar& calendar = table.calendar;
  auto* end = reinterpret_cast<Expr*>(makeVar(range_index, get_attnum(relation, table.settings.end_column),
                                              calendar.type(), calendar.modifier(), InvalidOid, 0));
  if (calendar.open_end().isnull) {
    NullTest* test = makeNode(NullTest);
    test->arg = end;
    test->nulltesttype = IS_NULL;
    test->location = -1;
    return reinterpret_cast<Node*>(test);
  }
  const TypeCacheEntry* type = lookup_type_cache(calendar.type(), TYPECACHE_EQ_OPR);
  Const* open_end =
      makeConst(calendar.type(), -1, InvalidOid, type->typlen, calendar.open_end().value, false, type->typbyval);
  return reinterpret_cast<Node*>(
      make_opclause(type->eq_opr, BOOLOID, false, end, reinterpret_cast<Expr*>(open_end), InvalidOid, InvalidOid));
}

void restrict_to_current(Query* query) {
  if (query->commandType != CMD_UPDATE && query->commandType != CMD_DELETE) return;
  const Oid target = rt_fetch(query->resultRelation, query->rtable)->relid;
  Relation relation = table_open(target, NoLock);
  const Trigger* trigger = find_trigger(relation, "write_row");
  const Table* table = trigger != nullptr && is_enabled(*trigger) ? find_table_above(relation) : nullptr;
  table_close(relation, NoLock);
  if (table == nullptr) return;
  query->jointree->quals = make_and_qual(query->jointree->quals, is_current(*table, target, query->resultRelation));
}

PlannedStmt* plan(Query* query, const char* text, int options, ParamListInfo parameters) {
  // A foreign key's action must meet closed versions too, and be refused.
  if (!InNoForceRLSOperation()) {
    restrict_to_current(query);
    for (const ListCell& cell : cells(query->hasModifyingCTE ? query->cteList : NIL)) {
      restrict_to_current(reinterpret_cast<Query*>(static_cast<CommonTableExpr*>(cell.ptr_value)->ctequery));
    }
  }
  return (next_planner != nullptr ? next_planner : standard_planner)(query, text, options, parameters);
}

}  // namespace

void plan_writes_for_current_versions() { next_planner = std::exchange(planner_hook, plan); }

}  // namespace zipper
