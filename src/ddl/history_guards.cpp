#include "ddl/history_guards.h"

#include "ddl/command.h"
#include "follow/columns.h"
#include "follow/source_heap.h"
#include "pg/compat_walk.h"
#include "track/constraints.h"

namespace zipper {
namespace {

[[noreturn]] void refuse(Link link, const char* change, const char* hint) {
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("history \"%s\" cannot %s", get_rel_name(link.history), change),
          errdetail("Writes to \"%s\" could then fail, or be recorded wrongly.", get_rel_name(link.source)),
          errhint("%s", hint));
  pg_unreachable();
}

Link link_of(const Table& history) { return {history.follows, history.oid}; }

void refuse_constraint(const Table& history, const char* kind) {
  refuse(link_of(history), psprintf("have %s", kind),
         psprintf("Put it on \"%s\" instead.", get_rel_name(history.follows)));
}

// The plain columns among the elements of an index or a constraint.
Names names_in(const List* elements) {
  Names names;
  for (const ListCell& cell : cells(elements)) {
    const void* node = IsA(cell.ptr_value, List) ? linitial(static_cast<List*>(cell.ptr_value)) : cell.ptr_value;
    const char* name =
        IsA(node, String) ? static_cast<const String*>(node)->sval : static_cast<const IndexElem*>(node)->name;
    if (name != nullptr) names.push_back(name);
  }
  return names;
}

// `has_period`: whether something besides these columns tells a key's versions apart.
void guard_distinct(const Table& history, const Names& names, bool has_period) {
  const Settings& settings = history.settings;
  const bool has_key = std::ranges::all_of(settings.key, [&](const char* name) { return has_name(names, name); });
  if (has_key && (has_period || has_name(names, settings.start_column) || has_name(names, settings.end_column))) return;
  if (std::ranges::any_of(history.surrogates, [&](const Column& column) { return has_name(names, column.name); }))
    return;
  refuse(link_of(history), "have a unique index or a constraint that two versions could break",
         psprintf("Make an index that is not unique, or one that includes (%s, %s).", join_names(settings.key),
                  quote_identifier(settings.end_column)));
}

bool reads_start(Node* node, void* history) {
  if (node == nullptr) return false;
  if (!IsA(node, ColumnRef)) return compat::walk_parsed(node, reads_start, history);
  const void* name = llast(reinterpret_cast<ColumnRef*>(node)->fields);
  return IsA(name, String) &&
         strcmp(static_cast<const String*>(name)->sval, static_cast<Table*>(history)->settings.start_column) == 0;
}

// `column` is the one in whose definition the constraint stands, if any.
void guard_constraint(const Table& history, const Constraint& constraint, const char* column) {
  if (constraint.contype == CONSTR_CHECK) refuse_constraint(history, "a CHECK constraint");
  if (constraint.contype == CONSTR_FOREIGN) refuse_constraint(history, "a foreign key");
  const Names keys = column != nullptr ? names_with({}, column) : names_in(constraint.keys);
  if ((constraint.contype == CONSTR_UNIQUE || constraint.contype == CONSTR_PRIMARY) &&
      constraint.indexname == nullptr) {
    guard_distinct(history, keys, false);
  }
  if (constraint.contype == CONSTR_EXCLUSION) {
    const bool has_period = std::ranges::any_of(cells(constraint.exclusions), [&](const ListCell& pair) {
      return reads_start(static_cast<IndexElem*>(linitial(static_cast<List*>(pair.ptr_value)))->expr,
                         const_cast<Table*>(&history));
    });
    guard_distinct(history, names_in(constraint.exclusions), has_period);
  }
}

// zipper fills the key, the period and the surrogate ids of every version. Any other column may get NULL.
void guard_not_null(const Table& history, Oid relation, const char* name) {
  const Column* column = history.find_column(name);
  if (column == nullptr || column->kind == ColumnKind::kKey || column->kind == ColumnKind::kPeriod ||
      column->kind == ColumnKind::kSurrogate || !attribute_of(relation, name).attnotnull) {
    return;
  }
  refuse_constraint(history, psprintf("NOT NULL on column \"%s\"", name));
}

// Old partitions by the end column may go: no write reaches them again.
void guard_partition_of(const Table& history, Oid parent, Oid partition) {
  Relation opened = table_open(parent, AccessShareLock);
  PartitionKey key = RelationGetPartitionKey(opened);
  const bool is_by_end = key->partnatts == 1 && key->partattrs[0] == get_attnum(parent, history.settings.end_column);
  table_close(opened, AccessShareLock);
  Sql sql(relation_owner(partition), SECURITY_NOFORCE_RLS);
  const char* end = quote_identifier(history.settings.end_column);
  const bool is_needed = !is_by_end || sql.run(psprintf("SELECT FROM %1$s WHERE %2$s IS NULL OR %2$s > now() LIMIT 1",
                                                        qualified_name(partition), end)) > 0;
  sql.close();
  if (is_needed)
    refuse(link_of(history), psprintf("lose partition \"%s\"", get_rel_name(partition)), "Call zipper_unfollow first.");
}

}  // namespace

void guard_history_command(const Table& history, Oid relation, const AlterTableCmd& command) {
  const AlterTableType type = command.subtype;
  if (type == AT_AddConstraint) {
    const auto& constraint = *reinterpret_cast<const Constraint*>(command.def);
    guard_constraint(history, constraint, nullptr);
    for (const char* name : names_in(constraint.contype != CONSTR_UNIQUE ? constraint.keys : NIL))
      guard_not_null(history, relation, name);
  } else if (type == AT_AddColumn) {
    const auto& column = *reinterpret_cast<const ColumnDef*>(command.def);
    for (const ListCell& cell : cells(column.constraints)) {
      guard_constraint(history, *static_cast<Constraint*>(cell.ptr_value), column.colname);
    }
    guard_not_null(history, relation, column.colname);
  } else if (type == AT_SetNotNull || type == AT_ColumnDefault || type == AT_DropIdentity) {
    guard_not_null(history, relation, command.name);
  } else if (type == AT_DetachPartition) {
    guard_partition_of(history, relation, partition_of(command));
  }
  if (type == AT_AlterColumnType || type == AT_ColumnDefault || type == AT_AddIdentity)
    guard_history_column(history, command.name);
}

void guard_history_column(const Table& history, const char* name) {
  if (!is_followed_column(history, name)) return;
  if (has_place_for(history, attribute_of(history.follows, name)) &&
      history.find_column(name)->kind != ColumnKind::kSurrogate)
    return;
  refuse(link_of(history), psprintf("lose or change column \"%s\" on its own", name),
         psprintf("Change \"%s\", and the history follows. To leave a column out, pass exclude to zipper_follow.",
                  get_rel_name(history.follows)));
}

void guard_history_partition(const Table& history, Oid partition) {
  guard_partition_of(history, get_partition_parent(partition, true), partition);
}

// By the settings alone, which do not fit the table while several of its columns are being dropped.
void guard_history_settings(Link link) {
  Relation opened = table_open(link.history, AccessShareLock);
  const std::optional<Settings> settings = read_settings(opened);
  table_close(opened, NoLock);
  if (!settings) refuse(link, "lose its settings", "Call zipper_unfollow first.");
  if (!settings->sequence.empty()) refuse(link, "have a sequence", "It takes the source's writes in their own order.");
  for (const char* name : settings->audit ? audit_names(*settings) : Names()) {
    if (!has_column(link.source, name) || has_name(settings->exclude, name)) continue;
    refuse(link, psprintf("use the source's column \"%s\" as an audit column", name),
           "Pass audit to zipper_follow, which chooses a free name.");
  }
}

void guard_unique(const Table& history, const List* elements) { guard_distinct(history, names_in(elements), false); }

void guard_reference(const Table& history, const Constraint& constraint) {
  Relation opened = table_open(history.oid, AccessShareLock);
  const Names columns = constraint.pk_attrs != NIL ? names_in(constraint.pk_attrs) : primary_key(opened);
  table_close(opened, NoLock);
  if (!has_name(columns, history.settings.end_column)) return;
  refuse(link_of(history), "be referenced by its end column, which changes when a version closes",
         "Refer to the key and the start column, or to a surrogate id.");
}

}  // namespace zipper
