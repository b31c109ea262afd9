#include "read/first_day.h"

#include "catalog/query.h"
#include "catalog/rights.h"
#include "pg/call.h"
#include "pg/function_scan.h"
#include "pg/internal_names.h"
#include "read/asof_marks.h"
#include "read/row_expression.h"

namespace zipper {
namespace {

constexpr int kDeclaredArguments = 2;
// The column of days_since that the view joins on, and does not show.
constexpr AttrNumber kTimeColumn = 2;

// The view's own scan of the table, if it reads with the caller's rights.
const RelOptInfo* versions_of(PlannerInfo* planner, const RelOptInfo& days, const Table& table) {
  for (const ListCell& cell : cells(days.joininfo)) {
    const Expr* clause = static_cast<RestrictInfo*>(cell.ptr_value)->clause;
    if (!has_mark(clause, Mark::kStartsByTime) || !is_column(get_rightop(clause), days.relid, kTimeColumn) ||
        !IsA(get_leftop(clause), Var)) {
      continue;
    }
    const int index = reinterpret_cast<const Var*>(get_leftop(clause))->varno;
    const RelOptInfo* versions = planner->simple_rel_array[index];
    if (versions != nullptr && planner_rt_fetch(index, planner)->relid == table.oid && !OidIsValid(versions->userid))
      return versions;
  }
  return nullptr;
}

struct Equality {
  Node* value = nullptr;
  bool is_list = false;
};

// "column = value" or "column = ANY (value)", by an operator that is found again under its bare name.
Equality equality_in(const Expr* clause, const RelOptInfo& versions, const KeyColumn& column) {
  const auto match = [&](Oid comparison, Oid collation, const void* own, void* other) -> Node* {
    auto* value = static_cast<Node*>(other);
    const bool fits = is_column(own, versions.relid, column.index + 1) && comparison < FirstUnpinnedObjectId &&
                      collation == column.collation &&
                      get_op_opfamily_strategy(comparison, column.operators->btree_opf) == BTEqualStrategyNumber &&
                      is_fixed_for_scan(value) && get_typtype(exprType(value)) != TYPTYPE_PSEUDO;
    return fits ? value : nullptr;
  };
  if (IsA(clause, ScalarArrayOpExpr)) {
    const auto& any = *reinterpret_cast<const ScalarArrayOpExpr*>(clause);
    return {any.useOr ? match(any.opno, any.inputcollid, linitial(any.args), lsecond(any.args)) : nullptr, true};
  }
  const auto* equal = reinterpret_cast<const OpExpr*>(clause);
  if (!is_opclause(clause) || list_length(equal->args) != 2) return {};
  Node* value = match(equal->opno, equal->inputcollid, linitial(equal->args), lsecond(equal->args));
  return {value != nullptr ? value
                           : match(equal->opno, equal->inputcollid, lsecond(equal->args), linitial(equal->args))};
}

// A condition on the key's first columns, and then the values of its parameters. NIL if the index would not help.
List* key_filter(const Table& table, const RelOptInfo& versions) {
  Names conditions;
  List* values = NIL;
  for (const KeyColumn& column : table.key.columns()) {
    Equality found;
    for (const ListCell& cell : cells(versions.baserestrictinfo)) {
      if (found.value == nullptr)
        found = equality_in(static_cast<RestrictInfo*>(cell.ptr_value)->clause, versions, column);
    }
    if (found.value == nullptr) break;
    values = lappend(values, copy_of(found.value));
    conditions.push_back(
        psprintf("%s = %s($%d)", quote_identifier(column.name), found.is_list ? "ANY " : "", list_length(values)));
  }
  if (values == NIL) return NIL;
  const char* condition = join_sql(conditions, " AND ", [](const char* each) { return each; });
  return lcons(text_constant(condition), values);
}

}  // namespace

void begin_days_with_keys(PlannerInfo* planner, RelOptInfo& days, const RangeTblEntry& entry) {
  auto* call = reinterpret_cast<FuncExpr*>(linitial_node(RangeTblFunction, entry.functions)->funcexpr);
  if (!IsA(call, FuncExpr) || call->funcid < FirstNormalObjectId || !is_internal_function(call->funcid, "days_since") ||
      !IsA(linitial(call->args), Const) || !IsA(lsecond(call->args), Param)) {
    return;
  }
  const Table* table = peek_table(DatumGetObjectId(linitial_node(Const, call->args)->constvalue));
  if (table == nullptr || table->settings.distributed || table->settings.sharded) return;
  const Oid grain = table->calendar.type();
  const RelOptInfo* versions = versions_of(planner, days, *table);
  List* filter = versions != nullptr && exprType(static_cast<Node*>(lsecond(call->args))) == grain
                     ? key_filter(*table, *versions)
                     : NIL;
  if (filter == NIL) return;

  const Oid function = internal_function("first_start", {REGCLASSOID, ANYELEMENTOID}, true);
  // Until the update, the view is only read.
  if (!OidIsValid(function)) return;
  List* arguments = pair_of(copy_of(linitial(call->args)), as_expression(makeNullConst(grain, -1, InvalidOid)));
  CoalesceExpr* first = makeNode(CoalesceExpr);
  first->coalescetype = grain;
  first->location = -1;
  first->args = pair_of(as_expression(makeFuncExpr(function, grain, list_concat(arguments, filter), InvalidOid,
                                                   InvalidOid, COERCE_EXPLICIT_CALL)),
                        static_cast<Expr*>(lsecond(call->args)));
  lsecond(call->args) = first;
  // A parallel worker could not read a temporary table.
  days.consider_parallel = false;
  for (const ListCell& path : cells(days.pathlist)) static_cast<::Path*>(path.ptr_value)->parallel_safe = false;
}

NullableDatum first_start(const Table& table, FunctionCallInfo call) {
  // A view needs no right on the schema, and a query by name does.
  if (call->nargs <= kDeclaredArguments || !has_right(table.oid, ACL_SELECT) ||
      !compat::may_use_schema(get_rel_namespace(table.oid), GetUserId())) {
    return kNull;
  }
  Vector<Parameter> values;
  for (int place = kDeclaredArguments + 1; place < call->nargs; ++place)
    values.push_back({get_fn_expr_argtype(call->flinfo, place), call->args[place].value, call->args[place].isnull});
  const char* start = quote_identifier(table.settings.start_column);
  // Keys without versions need no day at all.
  NullableDatum first = not_null(table.calendar.to_datum(table.calendar.clock()));
  read_rows(psprintf("SELECT min(%1$s), isfinite(min(%1$s)) FROM %2$s WHERE %3$s", start, qualified_name(table.oid),
                     TextDatumGetCString(call->args[kDeclaredArguments].value)),
            values, [&](Row row) {
              if (!row.nulls[0]) first = DatumGetBool(row.values[1]) ? row.get(0) : kNull;
            });
  return first;
}

}  // namespace zipper
