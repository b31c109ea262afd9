// With a policy on orders, and a column "gift" that was added since,
//
//   SELECT id FROM orders o WHERE ...
//
// becomes
//
//   SELECT id FROM (SELECT h.id, h.total, NULL AS gift FROM orders_history h WHERE <in force at the time>) o WHERE ...
//
// The subquery has a column for each of the table's, dropped ones too, so nothing in the outer query changes. The
// policy becomes one of h. The table stays in the subquery's range table, unread, so that the executor checks the
// rights on both. The planner then pulls the subquery up.
#include "travel/past_table.h"

#include "catalog/column_forms.h"
#include "pg/compat_travel.h"
#include "read/in_force.h"
#include "read/row_expression.h"

extern "C" {
#include <rewrite/rowsecurity.h>
}

namespace zipper {
namespace {

constexpr int kHistoryIndex = 1;

int bit_of(int column_number) { return column_number - FirstLowInvalidHeapAttributeNumber; }

[[noreturn]] void refuse(Relation source, const char* what) {
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("cannot use %s of table \"%s\" while travelling", what, RelationGetRelationName(source)),
          errdetail("The past rows come from the table's history."));
}

void require_plain_read(Relation source, const RangeTblEntry& entry, const Bitmapset* used) {
  if (entry.tablesample != nullptr) refuse(source, "TABLESAMPLE");
  const int first = bms_next_member(used, -1);
  if (first < 0 || first >= bit_of(InvalidAttrNumber)) return;
  const auto number = static_cast<AttrNumber>(first + FirstLowInvalidHeapAttributeNumber);
  refuse(source, psprintf("system column %s", get_attname(RelationGetRelid(source), number, false)));
}

// The columns of entry `index` that its policies read.
Bitmapset* columns_of_policies(const RangeTblEntry& entry, int index) {
  Bitmapset* columns = nullptr;
  bool has_sublinks = false;
  const auto note = [](Var* column, replace_rte_variables_context* context) {
    Bitmapset*& found = *static_cast<Bitmapset**>(context->callback_arg);
    found = bms_add_member(found, bit_of(column->varattno));
    return reinterpret_cast<Node*>(column);
  };
  replace_rte_variables(reinterpret_cast<Node*>(entry.securityQuals), index, 0, note, &columns, &has_sublinks);
  return columns;
}

bool holds(const Bitmapset* columns, AttrNumber number) {
  return bms_is_member(bit_of(number), columns) || bms_is_member(bit_of(InvalidAttrNumber), columns);
}

[[noreturn]] void refuse_retyped(const Table& history, const char* column, const char* form) {
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("column \"%s\" of table \"%s\" was given other values by a later change of its type", column,
                 get_rel_name(history.follows)),
          errhint("Leave the column out, or read its old values in column \"%s\" of \"%s\".", form, history.name));
}

const Column* namesake(const Table& history, const char* name) {
  return has_name(history.settings.exclude, name) ? nullptr : history.find_column(name);
}

// The history's column that has the values which this one of the source had, or nullptr.
const Column* past_column(const Table& history, const char* name, TimestampTz at) {
  if (namesake(history, name) == nullptr) return nullptr;
  for (const ColumnForm& form : column_forms(history, name)) {
    if (form.since > at) continue;
    if (!form.keeps_meaning) refuse_retyped(history, name, form.column);
    return history.find_column(form.column);
  }
  return nullptr;
}

// An earlier form of the column is cast to today's type. A domain's rules of today need not hold for the past, so they
// are not checked.
Expr* as_source_column(const Table& history, const Column& kept, const FormData_pg_attribute& column) {
  const FormData_pg_attribute& stored = history.attribute(kept.index);
  auto* value = reinterpret_cast<Node*>(
      makeVar(kHistoryIndex, stored.attnum, stored.atttypid, stored.atttypmod, stored.attcollation, 0));
  if (stored.atttypid == column.atttypid && stored.atttypmod == column.atttypmod &&
      stored.attcollation == column.attcollation) {
    return as_expression(value);
  }
  int32 modifier = column.atttypmod;
  const Oid type = getBaseTypeAndTypmod(column.atttypid, &modifier);
  value = coerce_to_target_type(nullptr, value, stored.atttypid, type, modifier, COERCION_EXPLICIT,
                                COERCE_EXPLICIT_CAST, -1);
  if (value == nullptr) refuse_retyped(history, NameStr(column.attname), kept.name);
  assign_expr_collations(nullptr, value);
  return as_expression(makeRelabelType(as_expression(value), column.atttypid, column.atttypmod, column.attcollation,
                                       COERCE_IMPLICIT_CAST));
}

void tell_of_columns(Relation source, const Names& unknown, const Names& unversioned) {
  const char* table = RelationGetRelationName(source);
  if (!unknown.empty()) {
    ereport(NOTICE,
            errmsg("the history of table \"%s\" has no values of %s for that time, and shows NULL", table,
                   join_names(unknown)),
            errdetail("A column has none if it is excluded, or was added later."));
  }
  if (!unversioned.empty()) {
    ereport(NOTICE, errmsg("the history of table \"%s\" may show later values of %s", table, join_names(unversioned)),
            errdetail("A change of an ignored column opens no version."));
  }
}

struct PastColumns {
  List* targets = NIL;
  List* names = NIL;
  Bitmapset* selected = nullptr;  // of the history
};

// `used` are the columns that the query selects, and those that the table's policies read. The planner drops the
// others, so their past is not looked up.
PastColumns past_columns(Relation source, const Bitmapset* selected, const Bitmapset* used, const Table& history,
                         TimestampTz at) {
  PastColumns past;
  Names unknown;
  Names unversioned;
  for (int place = 0; place < RelationGetNumberOfAttributes(source); ++place) {
    const FormData_pg_attribute& column = *TupleDescAttr(RelationGetDescr(source), place);
    char* name = pstrdup(column.attisdropped ? "" : NameStr(column.attname));
    const bool is_used = holds(used, column.attnum);
    Expr* value = nullptr;
    if (column.attisdropped) {
      value = as_expression(makeNullConst(INT4OID, -1, InvalidOid));
    } else if (const Column* kept = is_used ? past_column(history, name, at) : namesake(history, name)) {
      value = as_source_column(history, *kept, column);
      if (holds(selected, column.attnum)) past.selected = bms_add_member(past.selected, bit_of(kept->index + 1));
      const bool is_versioned = kept->kind != ColumnKind::kIgnored && kept->kind != ColumnKind::kOverwritten;
      if (is_used && !is_versioned) unversioned.push_back(name);
    } else {
      value = as_expression(makeNullConst(column.atttypid, column.atttypmod, column.attcollation));
      if (is_used) unknown.push_back(name);
    }
    past.targets = lappend(past.targets, makeTargetEntry(value, column.attnum, name, false));
    past.names = lappend(past.names, makeString(name));
  }
  tell_of_columns(source, unknown, unversioned);
  return past;
}

RangeTblEntry* add_table(Query* query, Oid relation, const char* name, Oid role, Bitmapset* selected) {
  RangeTblEntry* entry = makeNode(RangeTblEntry);
  entry->rtekind = RTE_RELATION;
  entry->relid = relation;
  entry->relkind = get_rel_relkind(relation);
  entry->rellockmode = AccessShareLock;
  entry->eref = makeAlias(name, NIL);
  compat::add_checked_entry(query, entry, ACL_SELECT, role);
  compat::rights_of(*query, entry)->selectedCols = selected;
  return entry;
}

bool has_policies(Oid relation) {
  Relation opened = table_open(relation, NoLock);
  const bool found = opened->rd_rsdesc != nullptr && opened->rd_rsdesc->policies != NIL;
  table_close(opened, NoLock);
  return found;
}

// This is what the rewriter gives a role that no policy names.
bool denies_all(const List* policies) {
  const auto* only = list_length(policies) == 1 ? static_cast<const Const*>(linitial(policies)) : nullptr;
  return only != nullptr && IsA(only, Const) && !DatumGetBool(only->constvalue);
}

// A history gets row security from its source, but no policies. Until it has some, those of the source alone decide.
void add_history_policies(Query* past, RangeTblEntry* versions, Oid source, Oid role) {
  if (check_enable_rls(versions->relid, role, true) != RLS_ENABLED) return;
  if (!has_policies(versions->relid) && check_enable_rls(source, role, true) == RLS_ENABLED) return;
  [[maybe_unused]] const List* rewritten = QueryRewrite(past);
  Assert(list_length(rewritten) == 1 && linitial(rewritten) == past);
  if (!denies_all(versions->securityQuals)) return;
  ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
          errmsg("row security hides all of history \"%s\" from you", get_rel_name(versions->relid)),
          errdetail("Table \"%s\" would seem to have been empty.", get_rel_name(source)),
          errhint("Give the history a policy for your role."));
}

}  // namespace

void read_past_instead(Query* query, int index, Relation source, const Table& history, TimestampTz at,
                       Callback<List*&> travel) {
  RangeTblEntry* entry = rt_fetch(index, query->rtable);
  const auto* rights = compat::rights_of(*query, entry);
  const Bitmapset* used = bms_union(rights->selectedCols, columns_of_policies(*entry, index));
  require_plain_read(source, *entry, used);
  const PastColumns columns = past_columns(source, rights->selectedCols, used, history, at);

  Query* past = makeNode(Query);
  past->commandType = CMD_SELECT;
  past->canSetTag = true;
  past->targetList = columns.targets;
  RangeTblEntry* versions = add_table(past, history.oid, history.name, rights->checkAsUser, columns.selected);
  versions->inh = true;
  versions->inFromCl = true;

  List* conditions = in_force_at(history, kHistoryIndex, history.calendar.time_of(at));
  if (source->rd_rel->relispartition) {
    List* bounds = RelationGetPartitionQual(source);
    conditions = list_concat(conditions, compat::replace_columns(bounds, 1, entry, columns.targets));
  }
  // ONLY a partitioned table has no rows.
  if (entry->relkind == RELKIND_PARTITIONED_TABLE && !entry->inh) conditions = NIL;
  RangeTblRef* from = makeNode(RangeTblRef);
  from->rtindex = kHistoryIndex;
  past->jointree = makeFromExpr(
      lappend(NIL, from), conditions == NIL ? makeBoolConst(false, false) : as_node(make_ands_explicit(conditions)));

  add_history_policies(past, versions, entry->relid, rights->checkAsUser);
  if (versions->securityQuals != NIL) travel(versions->securityQuals);
  versions->securityQuals = list_concat(compat::replace_columns(entry->securityQuals, index, entry, columns.targets),
                                        versions->securityQuals);
  past->hasSubLinks = checkExprHasSubLink(reinterpret_cast<Node*>(versions->securityQuals));
  add_table(past, entry->relid, RelationGetRelationName(source), rights->checkAsUser, rights->selectedCols);

  RangeTblEntry* subquery = makeNode(RangeTblEntry);
  subquery->rtekind = RTE_SUBQUERY;
  subquery->subquery = past;
  subquery->inFromCl = true;
  subquery->alias = entry->alias;
  subquery->eref = makeAlias(entry->eref->aliasname, columns.names);
  list_nth_cell(query->rtable, index - 1)->ptr_value = subquery;
}

}  // namespace zipper
