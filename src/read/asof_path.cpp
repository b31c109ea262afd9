#include "read/asof_path.h"

#include "read/asof_clauses.h"
#include "read/asof_cost.h"
#include "read/asof_marks.h"
#include "read/asof_scan.h"
#include "read/asof_setting.h"
#include "read/first_day.h"
#include "store/leaf.h"

extern "C" {
#include <optimizer/cost.h>
#include <optimizer/pathnode.h>
#include <optimizer/paths.h>
#include <optimizer/restrictinfo.h>
}
#include "read/pruned_times.h"

namespace zipper {
namespace {

set_rel_pathlist_hook_type next_hook = nullptr;

// The clauses are found anew, as those of a path change when it becomes part of a join of partitions.
Plan* make_plan(PlannerInfo* planner, RelOptInfo* relation, CustomPath* path, List* targets, List* conditions,
                List* /*children*/) {
  auto* index = static_cast<IndexOptInfo*>(linitial(path->custom_private));
  const auto start = static_cast<AttrNumber>(intVal(lsecond(path->custom_private)));
  const std::optional<AsofClauses> clauses = find_asof_clauses(planner, index, start, conditions);
  if (!clauses) elog(ERROR, "the conditions of an as-of scan are gone");
  List* filters = extract_actual_clauses(list_difference_ptr(conditions, clauses->answered), false);
  return make_asof_scan(relation->relid, index->indexoid, clauses->expressions, filters, targets);
}

constexpr CustomPathMethods kPath{kAsofScanName, make_plan, nullptr};

// `outer` are the relations whose rows must be known before the scan runs.
void offer_path(PlannerInfo* planner, IndexOptInfo* index, AttrNumber start, Relids outer) {
  RelOptInfo* relation = index->rel;
  ParamPathInfo* parameters = get_baserel_parampathinfo(planner, relation, outer);
  List* conditions = relation->baserestrictinfo;
  if (parameters != nullptr) conditions = list_concat_copy(conditions, parameters->ppi_clauses);
  const std::optional<AsofClauses> clauses = find_asof_clauses(planner, index, start, conditions);
  if (!clauses) return;

  CustomPath* scan = makeNode(CustomPath);
  ::Path& path = scan->path;
  path.pathtype = T_CustomScan;
  path.parent = relation;
  path.pathtarget = relation->reltarget;
  path.param_info = parameters;
  path.parallel_safe = relation->consider_parallel;
  path.rows = parameters != nullptr ? parameters->ppi_rows : relation->rows;
  if (clauses->at_one_time) path.rows = 1;
  cost_asof_scan(planner, *index, list_difference_ptr(conditions, clauses->answered), path);
  scan->flags = kAsofScanAbilities;
  scan->custom_private = lappend(lappend(NIL, index), makeInteger(start));
  scan->methods = &kPath;
  add_path(relation, &path);
}

// The planner has already asked which relations can supply the key. Each of those is tried with each that has a time.
void offer_paths(PlannerInfo* planner, IndexOptInfo* index, AttrNumber start, const List* bounds) {
  RelOptInfo* relation = index->rel;
  Vector<Relids> key_sources;
  key_sources.push_back(relation->lateral_relids);
  for (const ListCell& cell : cells(relation->ppilist)) {
    key_sources.push_back(static_cast<ParamPathInfo*>(cell.ptr_value)->ppi_req_outer);
  }
  Vector<Relids> tried;
  for (const ListCell& cell : cells(bounds)) {
    auto* bound = static_cast<RestrictInfo*>(cell.ptr_value);
    const bool is_join = list_member_ptr(relation->joininfo, bound);
    if (is_join && !join_clause_is_movable_to(bound, relation)) continue;
    Relids time_source = bms_difference(bound->clause_relids, relation->relids);
    for (Relids key_source : key_sources) {
      Relids outer = bms_is_empty(time_source) ? key_source : bms_union(key_source, time_source);
      if (std::any_of(tried.begin(), tried.end(), [&](Relids other) { return bms_equal(other, outer); })) continue;
      tried.push_back(outer);
      offer_path(planner, index, start, outer);
    }
  }
}

IndexOptInfo* version_index(const Table& table, Relation heap, const RelOptInfo& relation) {
  for (const ListCell& cell : cells(relation.indexlist)) {
    auto* index = static_cast<IndexOptInfo*>(cell.ptr_value);
    if (!index->unique || index->hypothetical) continue;
    Relation opened = index_open(index->indexoid, NoLock);
    const bool fits = is_version_index(table, heap, opened);
    index_close(opened, NoLock);
    if (fits) return index;
  }
  return nullptr;
}

List* start_bounds(const RelOptInfo& relation) {
  List* bounds = NIL;
  for (const List* conditions : {relation.baserestrictinfo, relation.joininfo}) {
    for (const ListCell& cell : cells(conditions)) {
      if (bounds_start(static_cast<RestrictInfo*>(cell.ptr_value)->clause)) bounds = lappend(bounds, cell.ptr_value);
    }
  }
  return bounds;
}

void add_paths(PlannerInfo* planner, RelOptInfo* relation, Index range_index, RangeTblEntry* entry) {
  if (next_hook != nullptr) next_hook(planner, relation, range_index, entry);
  if (entry->rtekind == RTE_FUNCTION) {
    refuse_pruned_days(planner, *relation, *entry);
    begin_days_with_keys(planner, *relation, *entry);
  }
  if (entry->rtekind != RTE_RELATION || entry->tablesample != nullptr || !asof_scan_is_enabled()) return;
  const List* bounds = start_bounds(*relation);
  // The target of a write is narrowed to current versions already.
  if (bounds == NIL || IS_DUMMY_REL(relation) || bms_overlap(relation->relids, planner->all_result_relids)) return;

  Relation heap = table_open(entry->relid, NoLock);
  const Table* table = find_table_above(heap);
  if (table != nullptr && !table->settings.distributed) {
    const AttrNumber start = get_attnum(entry->relid, table->settings.start_column);
    if (relation->reloptkind == RELOPT_BASEREL) estimate_asof_joins(planner, *relation, *table, start);
    IndexOptInfo* index = enable_indexscan && !entry->inh ? version_index(*table, heap, *relation) : nullptr;
    if (index != nullptr) offer_paths(planner, index, start, bounds);
  }
  table_close(heap, NoLock);
}

}  // namespace

void install_asof_paths() {
  register_asof_scan();
  next_hook = std::exchange(set_rel_pathlist_hook, add_paths);
}

}  // namespace zipper
