#include "ddl/follow_guards.h"

#include "catalog/rights.h"
#include "ddl/history_guards.h"
#include "follow/indexes.h"
#include "follow/upkeep.h"

namespace zipper {
namespace {

// A restore makes and drops the parts of both tables one by one, and must bring back whatever they had.
bool is_guarded(Oid relation) { return OidIsValid(relation) && !is_upkeep() && !may_be_restore(relation); }

Link source_link(Oid relation) { return is_guarded(relation) ? link_of_source(relation) : Link{}; }
Link history_link(Oid relation) { return is_guarded(relation) ? link_of_history(relation) : Link{}; }
Link either_link(Oid relation) {
  const Link link = source_link(relation);
  return link ? link : history_link(relation);
}

const Table* guarded_history(Oid relation) {
  const Link link = history_link(relation);
  return link ? &require_table(link.history, AccessShareLock) : nullptr;
}

void guard_trigger(Oid relation, std::string_view name, const char* action) {
  Link link;
  if (name == "zipper_follows" || name == "zipper_settings") {
    link = history_link(relation);
  } else if (name == "zipper_follow" || name == "zipper_follow_truncate" || name == "zipper_missed" ||
             name == "zipper_missed_truncate") {
    link = source_link(relation);
  }
  if (!link) return;
  ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
          errmsg("cannot %s trigger \"%.*s\" while table \"%s\" is followed", action, static_cast<int>(name.size()),
                 name.data(), get_rel_name(link.source)),
          errhint("Call zipper_unfollow. A later zipper_follow goes on with the same history."));
}

// Only a transaction block has room for a later command that makes the index again.
void guard_indexes(Link link, Oid doomed = InvalidOid) {
  if (!IsTransactionBlock()) require_indexes(link, doomed);
  require_indexes_at_commit(link);
}

// Beforehand, as DROP INDEX CONCURRENTLY cannot be rolled back.
void before_drop(const DropStmt& drop) {
  for (const ListCell& cell : cells(drop.objects)) {
    auto* name = static_cast<List*>(cell.ptr_value);
    if (drop.removeType == OBJECT_TRIGGER) {
      List* table = list_truncate(list_copy(name), list_length(name) - 1);
      guard_trigger(own_relation_named(makeRangeVarFromNameList(table)), static_cast<String*>(llast(name))->sval,
                    "drop");
    } else if (drop.removeType == OBJECT_INDEX) {
      const Oid index = own_relation_named(makeRangeVarFromNameList(name));
      if (const Link link = either_link(IndexGetRelation(index, true))) guard_indexes(link, index);
    }
  }
}

bool adds_primary_key(const AlterTableCmd& command) {
  return command.subtype == AT_AddConstraint && reinterpret_cast<Constraint*>(command.def)->contype == CONSTR_PRIMARY;
}

void after_alter_source(Oid relation, Link link, const AlterTableCmd& command) {
  const AlterTableType type = command.subtype;
  if (type == AT_DisableTrig ||
      (type == AT_EnableReplicaTrig && !std::string_view(command.name).starts_with("zipper_missed")))
    guard_trigger(relation, command.name, "disable");
  if (type == AT_DropNotNull && has_name(require_table(link.history, AccessShareLock).settings.key, command.name)) {
    ereport(
        ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
        errmsg("key column \"%s\" of followed table \"%s\" must stay NOT NULL", command.name, get_rel_name(relation)),
        errdetail("History \"%s\" knows its rows by that key.", get_rel_name(link.history)),
        errhint("Call zipper_unfollow first."));
  }
  if (adds_primary_key(command)) require_indexes(link);
}

void guard_alter(const AlterTableStmt& alter) {
  const Oid relation = relation_named(alter.relation);
  const Link link = either_link(relation);
  const bool is_source = static_cast<bool>(source_link(relation));
  for (const ListCell& cell : cells(link ? alter.cmds : NIL)) {
    const auto& command = *static_cast<AlterTableCmd*>(cell.ptr_value);
    if (command.subtype == AT_DropConstraint) guard_indexes(link);
    if (is_source) {
      after_alter_source(relation, link, command);
    } else {
      guard_history_command(require_table(link.history, AccessShareLock), relation, command);
    }
  }
}

// A foreign key to a history comes with a command on another table.
void guard_references(const List* elements) {
  for (const ListCell& cell : cells(elements)) {
    const auto* node = static_cast<const Node*>(cell.ptr_value);
    if (node != nullptr && IsA(node, AlterTableCmd)) node = reinterpret_cast<const AlterTableCmd*>(node)->def;
    if (node == nullptr) continue;
    if (IsA(node, ColumnDef)) guard_references(reinterpret_cast<const ColumnDef*>(node)->constraints);
    if (!IsA(node, Constraint)) continue;
    const auto& constraint = *reinterpret_cast<const Constraint*>(node);
    if (const Table* history = guarded_history(relation_named(constraint.pktable)))
      guard_reference(*history, constraint);
  }
}

}  // namespace

void guard_before_change(Node* command) {
  if (const auto* drop = command_as<DropStmt>(command, T_DropStmt)) before_drop(*drop);
  if (const auto* create = command_as<CreateStmt>(command, T_CreateStmt)) guard_references(create->tableElts);
  if (const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt)) guard_references(alter->cmds);
  const Vector<Oid> tables = tables_to_drop(command);
  for (const Oid relation : tables) {
    const Link link = get_rel_relispartition(relation) ? history_link(relation) : Link{};
    if (link && std::ranges::count(tables, link.history) == 0) {
      guard_history_partition(require_table(link.history, AccessShareLock), relation);
    }
  }
  const auto* rename = command_as<RenameStmt>(command, T_RenameStmt);
  if (rename != nullptr && rename->renameType == OBJECT_TRIGGER) {
    guard_trigger(own_relation_named(rename->relation), rename->subname, "rename");
  }
  const auto* trigger = command_as<CreateTrigStmt>(command, T_CreateTrigStmt);
  if (trigger != nullptr && trigger->replace && strcmp(trigger->trigname, "zipper_settings") != 0) {
    guard_trigger(own_relation_named(trigger->relation), trigger->trigname, "replace");
  }
  // Beforehand, as CREATE INDEX CONCURRENTLY would leave an index that is invalid but enforced.
  const auto* index = command_as<IndexStmt>(command, T_IndexStmt);
  if (index != nullptr && index->unique) {
    if (const Table* history = guarded_history(own_relation_named(index->relation)))
      guard_unique(*history, index->indexParams);
  }
}

void guard_dropped_column(Oid relation, const char* column) {
  if (const Table* history = guarded_history(relation)) guard_history_column(*history, column);
  // It takes along an index that only includes it.
  if (const Link link = either_link(relation)) guard_indexes(link);
}

void guard_after_change(Node* command) {
  if (const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt)) guard_alter(*alter);
  const auto* rename = command_as<RenameStmt>(command, T_RenameStmt);
  if (rename != nullptr && rename->renameType == OBJECT_COLUMN) {
    if (const Table* history = guarded_history(relation_named(rename->relation)))
      guard_history_column(*history, rename->subname);
  }
  // This is how zipper_track stores new settings.
  const auto* trigger = command_as<CreateTrigStmt>(command, T_CreateTrigStmt);
  const Link link = trigger != nullptr && trigger->replace ? history_link(relation_named(trigger->relation)) : Link{};
  if (link) guard_history_settings(link);
}

}  // namespace zipper
