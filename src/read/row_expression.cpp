#include "read/row_expression.h"

#include "catalog/followed.h"

namespace zipper {

const Table& table_of(Oid row_type) {
  const Oid relation = typeidTypeRelid(getBaseType(row_type));
  if (OidIsValid(relation)) {
    Relation opened = relation_open(relation, AccessShareLock);
    const Table* table = find_table_above(opened);
    relation_close(opened, NoLock);
    if (table != nullptr) return *table;
  }
  if (const Oid history = history_above(relation); OidIsValid(history)) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("a row of \"%s\" is no version, and has no period", get_rel_name(relation)),
            errhint("Select from its history \"%s\" instead.", get_rel_name(history)));
  }
  const char kind = get_rel_relkind(relation);
  const bool is_table = kind == RELKIND_RELATION || kind == RELKIND_PARTITIONED_TABLE;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("a value of type %s is not a row of a tracked table", format_type_be(row_type)),
          is_table
              ? errhint("Call zipper_track on the table first.")
              : errhint("Pass the tracked table's own name or alias, or cast a whole row, as in ROW(v.*)::users."));
}

const Table* planned_table_of(PlannerInfo* planner, Expr* row) {
  const Oid row_type = exprType(as_node(row));
  if (row_type == RECORDOID) return nullptr;
  const Table& table = table_of(row_type);
  // The row may come from elsewhere than a scan of its table, and the plan still depends on the table's settings.
  if (planner != nullptr && planner->glob != nullptr) {
    planner->glob->relationOids = lappend_oid(planner->glob->relationOids, table.oid);
  }
  return &table;
}

bool may_repeat_arguments(const FuncExpr& call) {
  auto* arguments = reinterpret_cast<Node*>(call.args);
  return !contain_volatile_functions(arguments) && !expression_returns_set(arguments);
}

// By name, as a partition may have its columns in another order.
Expr* column_of(Expr* row, const Table& table, int column) {
  const FormData_pg_attribute& attribute = table.attribute(column);
  FieldSelect* field = makeNode(FieldSelect);
  field->arg = copy_of(row);
  field->fieldnum = get_attnum(typeidTypeRelid(getBaseType(exprType(as_node(row)))), NameStr(attribute.attname));
  field->resulttype = attribute.atttypid;
  field->resulttypmod = attribute.atttypmod;
  return as_expression(field);
}

// Some of these casts depend on TimeZone, so the planner would not fold them. Unfolded, they would keep it from
// pruning partitions and from sending the condition to a shard.
Expr* in_grain(const Calendar& calendar, Expr* time) {
  const Oid type = exprType(as_node(time));
  if (!is_period_type(getBaseType(type))) {
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("a value of type %s is not a time", format_type_be(type)));
  }
  Expr* cast = as_expression(coerce_to_target_type(nullptr, as_node(copy_of(time)), type, calendar.type(),
                                                   calendar.modifier(), COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1));
  if (!IsA(time, Const) || IsA(cast, Const)) return cast;
  return evaluate_expr(cast, calendar.type(), calendar.modifier(), InvalidOid);
}

Expr* constant(const Calendar& calendar, Time time) {
  const int length = calendar.is_daily() ? sizeof(DateADT) : sizeof(Timestamp);
  return as_expression(makeConst(calendar.type(), -1, InvalidOid, length, calendar.to_datum(time), false, true));
}

Expr* compare(Expr* left, StrategyNumber strategy, Expr* right) {
  const Oid type = exprType(as_node(left));
  const Oid family = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
  return make_opclause(get_opfamily_member(family, type, type, static_cast<int16>(strategy)), BOOLOID, false,
                       copy_of(left), copy_of(right), InvalidOid, InvalidOid);
}

Expr* is_null(Expr* value) {
  NullTest* test = makeNode(NullTest);
  test->arg = copy_of(value);
  test->nulltesttype = IS_NULL;
  test->location = -1;
  return as_expression(test);
}

}  // namespace zipper
