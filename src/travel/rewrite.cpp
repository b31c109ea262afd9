#include "travel/rewrite.h"

#include "follow/link.h"
#include "pg/compat_travel.h"
#include "pg/compat_walk.h"
#include "pg/internal_names.h"
#include "read/row_expression.h"
#include "read/transactions.h"
#include "records/home.h"
#include "travel/past_table.h"
#include "travel/setting.h"

extern "C" {
#include <catalog/catalog.h>
}

namespace zipper {
namespace {

bool is_temporary(Relation relation) { return relation->rd_rel->relpersistence == RELPERSISTENCE_TEMP; }

// The <table>_records of a distributed table, or a shard of one.
bool holds_records(Oid relation) {
  return get_atttype(relation, kRecords + 1) == get_atttype(internal_relation(kStoreName), kRecords + 1);
}

// Catalogs, sequences, an extension's tables and the session's temporary ones are no part of an application's past.
// A tracked table shows its own.
bool lacks_history(Relation relation) {
  const Oid oid = RelationGetRelid(relation);
  return oid >= FirstNormalObjectId && relation->rd_rel->relkind != RELKIND_SEQUENCE && !is_temporary(relation) &&
         !IsCatalogNamespace(RelationGetNamespace(relation)) && find_table_above(relation) == nullptr &&
         !OidIsValid(getExtensionOfObject(RelationRelationId, oid)) && !holds_records(oid);
}

void require_readable_in_present(Relation relation) {
  if (travel_unfollowed() == Unfollowed::kPresent || !lacks_history(relation)) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("\"%s\" has no history, so it cannot be read while travelling", RelationGetRelationName(relation)),
          errhint("To read such tables as they are now, call zipper_travel with unfollowed => 'present'."));
}

// A foreign key's check locks the rows that it reads, so it is refused here too, however it came to run.
void require_writable(Relation relation) {
  if (is_temporary(relation) && find_history(relation, AccessShareLock) == nullptr) return;
  refuse_write(psprintf("write or lock the rows of \"%s\"", RelationGetRelationName(relation)));
}

// Each of zipper's views of one time has a call of this function as its whole condition. Users' own views call it by
// its public names.
FuncExpr* condition_of_view(const RangeTblEntry& entry) {
  if (!compat::was_view(entry)) return nullptr;
  auto* call = reinterpret_cast<FuncExpr*>(entry.subquery->jointree->quals);
  const bool is_ours = call != nullptr && IsA(call, FuncExpr) && list_length(call->args) == 2 &&
                       is_internal_function(call->funcid, "in_force");
  return is_ours ? call : nullptr;
}

class Traveller {
 public:
  List* histories() const { return histories_; }

  void visit(Node* node) {
    if (node == nullptr) return;
    check_stack_depth();
    auto* query = IsA(node, Query) ? reinterpret_cast<Query*>(node) : nullptr;
    if (query != nullptr) for_each_table(*query, true, [](int /*index*/, Relation table) { require_writable(table); });
    compat::walk_analyzed(
        node,
        [](Node* child, void* self) {
          static_cast<Traveller*>(self)->visit(child);
          return false;
        },
        this);
    if (query == nullptr) return;
    for (const ListCell& cell : cells(query->rtable)) {
      if (FuncExpr* call = condition_of_view(*static_cast<RangeTblEntry*>(cell.ptr_value))) travel_view(*call);
    }
    for_each_table(*query, false, [&](int index, Relation table) { travel_table(query, index, table); });
  }

 private:
  // Those that the query writes or locks, or else those that it only reads. An entry that is in no FROM is there for
  // its rights alone.
  static void for_each_table(const Query& query, bool written, Callback<int, Relation> each) {
    for (int index = 1; index <= list_length(query.rtable); ++index) {
      const RangeTblEntry& entry = *rt_fetch(index, query.rtable);
      if (entry.rtekind != RTE_RELATION || entry.relkind == RELKIND_VIEW) continue;
      if ((entry.rellockmode != AccessShareLock) != written || (!written && !entry.inFromCl)) continue;
      Relation table = relation_open(entry.relid, NoLock);
      each(index, table);
      relation_close(table, NoLock);
    }
  }

  // A history's times are in its own time zone. A tracked table takes a time as the connection casts it.
  void travel_view(const FuncExpr& call) {
    const Table& table = table_of(exprType(static_cast<Node*>(linitial(call.args))));
    const TimestampTz at = travel_time();
    if (is_history(table)) histories_ = list_append_unique_oid(histories_, table.oid);
    lsecond(call.args) = is_history(table) ? constant(table.calendar, table.calendar.time_of(at))
                                           : as_expression(makeConst(TIMESTAMPTZOID, -1, InvalidOid, sizeof(at),
                                                                     TimestampTzGetDatum(at), false, true));
  }

  // A bad setting fails the read of any table, so that a dump does not get far with it.
  void travel_table(Query* query, int index, Relation table) {
    const TimestampTz at = travel_time();
    const Table* history = find_history(table, AccessShareLock);
    if (history == nullptr) return require_readable_in_present(table);
    histories_ = list_append_unique_oid(histories_, history->oid);
    read_past_instead(query, index, table, *history, at, [&](List*& policies) {
      // A policy of a history that reads the followed table would have to hold for that read too, without end.
      if (list_member_oid(in_policies_of_, history->oid)) {
        policies = NIL;
        return;
      }
      in_policies_of_ = lappend_oid(in_policies_of_, history->oid);
      visit(reinterpret_cast<Node*>(policies));
      in_policies_of_ = list_delete_last(in_policies_of_);
    });
  }

  List* histories_ = NIL;
  List* in_policies_of_ = NIL;
};

// COPY leaves generated columns out unless they are named.
List* copied_columns(Relation table, List* named) {
  List* names = named;
  for (int place = 0; named == NIL && place < RelationGetNumberOfAttributes(table); ++place) {
    const FormData_pg_attribute& column = *TupleDescAttr(RelationGetDescr(table), place);
    if (column.attisdropped || column.attgenerated != '\0') continue;
    names = lappend(names, makeString(pstrdup(NameStr(column.attname))));
  }
  List* targets = NIL;
  for (const ListCell& name : cells(names)) {
    ColumnRef* column = makeNode(ColumnRef);
    column->fields = lappend(NIL, name.ptr_value);
    column->location = -1;
    ResTarget* target = makeNode(ResTarget);
    target->val = reinterpret_cast<Node*>(column);
    target->location = -1;
    targets = lappend(targets, target);
  }
  return targets;
}

PlannedStmt* copy_by_query(const PlannedStmt* original, Relation table) {
  auto* statement = static_cast<PlannedStmt*>(copyObjectImpl(original));
  auto* copy = reinterpret_cast<CopyStmt*>(statement->utilityStmt);
  // This refuses the lists that COPY would.
  CopyGetAttnums(RelationGetDescr(table), table, copy->attlist);
  RangeVar* from =
      makeRangeVar(get_namespace_name(RelationGetNamespace(table)), pstrdup(RelationGetRelationName(table)), -1);
  from->inh = false;
  SelectStmt* select = makeNode(SelectStmt);
  select->targetList = copied_columns(table, copy->attlist);
  select->fromClause = lappend(NIL, from);
  copy->query = reinterpret_cast<Node*>(select);
  copy->relation = nullptr;
  copy->attlist = NIL;
  return statement;
}

}  // namespace

List* travel_query(Query* query) {
  Traveller traveller;
  traveller.visit(reinterpret_cast<Node*>(query));
  return traveller.histories();
}

PlannedStmt* travel_copy(PlannedStmt* statement) {
  const auto* copy = reinterpret_cast<const CopyStmt*>(statement->utilityStmt);
  if (!IsA(copy, CopyStmt) || copy->relation == nullptr) return statement;
  Relation table = relation_openrv(copy->relation, AccessShareLock);
  // Of the other kinds, COPY TO reads only a materialized view, and that from PostgreSQL 18 on.
  const char kind = table->rd_rel->relkind;
  if (copy->is_from) {
    require_writable(table);
  } else if (find_history(table, AccessShareLock) != nullptr) {
    if (kind == RELKIND_RELATION) statement = copy_by_query(statement, table);
  } else if (kind != RELKIND_VIEW) {
    require_readable_in_present(table);
  }
  relation_close(table, NoLock);
  return statement;
}

void refuse_write(const char* what) {
  ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION), errmsg("cannot %s while travelling", what),
          errhint("Return to the present with zipper_travel(NULL)."));
}

}  // namespace zipper
