#include "write/policies.h"

#include "pg/compat_checks.h"
#include "pg/compat_rights.h"

extern "C" {
#include <rewrite/rewriteManip.h>
#include <rewrite/rowsecurity.h>
}

namespace zipper {
namespace {

// The conditions of a command's policies: those on a stored row, and those on a new one.
struct Conditions {
  List* stored = NIL;
  List* written = NIL;
};

Conditions conditions_of(const Caller& caller, CmdType command, AclMode rights) {
  RangeTblEntry* entry = makeNode(RangeTblEntry);
  entry->rtekind = RTE_RELATION;
  entry->relid = RelationGetRelid(caller.target);
  entry->relkind = caller.target->rd_rel->relkind;
  Query* query = makeNode(Query);
  query->commandType = command;
  query->resultRelation = 1;
  compat::add_checked_entry(query, entry, rights, caller.role);

  Conditions conditions;
  List* checks = NIL;
  bool has_security = false;
  bool has_subqueries = false;
  get_row_security_policies(query, entry, 1, &conditions.stored, &checks, &has_security, &has_subqueries);
  for (const ListCell& cell : cells(checks)) {
    conditions.written = lappend(conditions.written, static_cast<WithCheckOption*>(cell.ptr_value)->qual);
  }
  return conditions;
}

Node* field_of_parameter(Var* column, replace_rte_variables_context* context) {
  auto* relation = static_cast<Relation>(context->callback_arg);
  if (column->varattno < 0) {
    const bool is_table = column->varattno == TableOidAttributeNumber;
    return reinterpret_cast<Node*>(is_table ? makeConst(OIDOID, -1, InvalidOid, sizeof(Oid),
                                                        ObjectIdGetDatum(RelationGetRelid(relation)), false, true)
                                            : makeNullConst(column->vartype, -1, InvalidOid));
  }
  Param* row = makeNode(Param);
  row->paramkind = PARAM_EXTERN;
  row->paramid = 1;
  row->paramtype = relation->rd_rel->reltype;
  row->paramtypmod = -1;
  row->location = -1;
  if (column->varattno == 0) return reinterpret_cast<Node*>(row);
  FieldSelect* field = makeNode(FieldSelect);
  field->arg = reinterpret_cast<Expr*>(row);
  field->fieldnum = column->varattno;
  field->resulttype = column->vartype;
  field->resulttypmod = column->vartypmod;
  field->resultcollid = column->varcollid;
  return reinterpret_cast<Node*>(field);
}

// SELECT WHERE conditions. As a query of its own, it can have the subqueries that a policy may.
PlannedStmt* plan_test(Relation relation, List* conditions) {
  Query* query = makeNode(Query);
  query->commandType = CMD_SELECT;
  query->canSetTag = true;
  Node* condition = compat::expand_virtual_columns(reinterpret_cast<Node*>(make_ands_explicit(conditions)), relation);
  condition = replace_rte_variables(condition, 1, 0, field_of_parameter, relation, &query->hasSubLinks);
  query->hasSubLinks = checkExprHasSubLink(condition);
  query->jointree = makeFromExpr(NIL, condition);
  AcquireRewriteLocks(query, true, false);
  return pg_plan_query(linitial_node(Query, QueryRewrite(query)), "", 0, nullptr);
}

}  // namespace

bool Policies::apply_to(const Caller& caller) {
  return caller.target->rd_rel->relrowsecurity &&
         check_enable_rls(RelationGetRelid(caller.target), caller.role, false) == RLS_ENABLED;
}

Policies::Policies(const Table& table, const Caller& caller)
    : table_(table),
      target_(RelationGetRelid(caller.target)),
      role_(role_of(caller)),
      descriptor_(CreateTupleDescCopy(RelationGetDescr(caller.target))),
      may_insert_(plan_test(caller.target, conditions_of(caller, CMD_INSERT, ACL_INSERT).written)) {
  // As for ON CONFLICT DO UPDATE, which reads the row that it updates.
  const Conditions update = conditions_of(caller, CMD_UPDATE, ACL_UPDATE | ACL_SELECT);
  may_update_ = plan_test(caller.target, update.stored);
  may_result_ = plan_test(caller.target, update.written);
}

bool Policies::holds(PlannedStmt* condition, Row row) const {
  const Row own = make_row(descriptor_->natts);
  for (int place = 0; place < descriptor_->natts; ++place) {
    const FormData_pg_attribute* attribute = TupleDescAttr(descriptor_, place);
    if (!attribute->attisdropped) own.set(place, row.get(find_column(table_.descriptor, NameStr(attribute->attname))));
  }
  ParamListInfo parameters = makeParamList(1);
  parameters->params[0] = {heap_copy_tuple_as_datum(heap_form_tuple(descriptor_, own.values, own.nulls), descriptor_),
                           false, PARAM_FLAG_CONST, descriptor_->tdtypeid};
  QueryDesc* query =
      CreateQueryDesc(condition, "", GetActiveSnapshot(), InvalidSnapshot, None_Receiver, parameters, nullptr, 0);
  ExecutorStart(query, 0);
  compat::run_to_end(query);
  const bool holds = query->estate->es_processed > 0;
  ExecutorFinish(query);
  ExecutorEnd(query);
  FreeQueryDesc(query);
  return holds;
}

void Policies::require_access(Row version) const {
  if (holds(may_update_, version)) return;
  ereport(
      ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
      errmsg("new row violates row-level security policy (USING expression) for table \"%s\"", get_rel_name(target_)),
      errdetail("The write touches a version of its key that you may not update."));
}

void Policies::require_allowed(Row row, bool replaces) const {
  if (holds(may_insert_, row) && (!replaces || holds(may_result_, row))) return;
  ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
          errmsg("new row violates row-level security policy for table \"%s\"", get_rel_name(target_)));
}

}  // namespace zipper
