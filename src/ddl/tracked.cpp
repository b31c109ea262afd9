#include "ddl/tracked.h"

#include "amend/repair.h"
#include "catalog/citus.h"
#include "ddl/distributed.h"
#include "evidence/batch.h"
#include "follow/column_times.h"
#include "read/views.h"
#include "track/constraints.h"
#include "track/equip.h"
#include "track/format.h"
#include "track/loaders.h"
#include "track/replication.h"
#include "track/track.h"
#include "write/statement.h"

namespace zipper {
namespace {

// Keeps no lock: a command that has yet to take its stronger one could deadlock with its like.
std::optional<Settings> settings_of(Oid relation) {
  Relation opened = try_relation_open(relation, AccessShareLock);
  if (opened == nullptr) return std::nullopt;
  const std::optional<Settings> settings = read_settings(opened);
  relation_close(opened, AccessShareLock);
  return settings;
}

const Table* table_above(Oid relation) {
  Relation opened = relation_open(relation, AccessShareLock);
  const Table* table = find_table_above(opened);
  relation_close(opened, NoLock);
  return table;
}

// A partition of a followed table has a clone of the trigger.
bool is_followed_itself(Relation relation) {
  const Trigger* trigger = find_trigger(relation, "follow_row");
  return trigger != nullptr && !trigger->tgisclone;
}

// Refuses a change that the settings no longer fit.
void after_alter_table(Oid relation) {
  Relation opened = relation_open(relation, AccessShareLock);
  const Table* table = find_table(opened);
  if (table != nullptr) Statement::require_none(*table, "ALTER TABLE");
  if (table != nullptr || is_followed_itself(opened)) require_whole_table(opened);
  relation_close(opened, NoLock);
}

void after_rename_column(Oid relation, const char* from, const char* to) {
  std::optional<Settings> settings = settings_of(relation);
  if (!settings) return;
  const auto rename = [&](const char*& name) {
    if (name != nullptr && strcmp(name, from) == 0) name = to;
  };
  std::ranges::for_each(settings->key, rename);
  if (settings->audit) settings->audit_columns = audit_names(*settings);
  replace_uncompared(*settings, from, to);
  rename_in_column_times(*settings, from, to);
  for (const char** name : {&settings->start_column, &settings->end_column, &settings->current_column}) rename(*name);
  write_settings(relation, *settings);
  after_alter_table(relation);
}

void after_retype_columns(Oid relation, const Names& names) {
  const Table* table = names.empty() ? nullptr : table_above(relation);
  // The shards of a distributed table each look at their own rows.
  if (table == nullptr || is_citus_table(table->oid)) return;
  const auto* name = std::ranges::find_if(names, [&](const char* each) {
    const Column* column = table->find_column(each);
    return column != nullptr && (column->kind == ColumnKind::kKey || column->kind == ColumnKind::kPeriod);
  });
  if (name == names.end()) return;
  require_sound(require_table(table->oid, NoLock), psprintf("this change to column \"%s\"", *name),
                OidIsValid(table->follows)
                    ? "Past keys would become equal. Remove one of them with zipper_erase."
                    : "To mend it, change it after zipper_untrack, then call zipper_track with repair => true.");
  settle_records(*table);
}

void keep_format_above(Oid relation) {
  if (const Table* table = OidIsValid(relation) ? table_above(relation) : nullptr) keep_format(*table, false);
}

void after_attach(Oid parent, Oid partition = InvalidOid) {
  if (const Table* table = table_above(parent)) take_partition(require_table(table->oid, NoLock), partition);
}

void after_tracked_alter(Oid relation, const AlterTableStmt& alter) {
  after_alter_table(relation);
  Names retyped;
  bool changes_format = false;
  bool adds_column = false;
  for (const ListCell& cell : cells(alter.cmds)) {
    const auto& command = *static_cast<AlterTableCmd*>(cell.ptr_value);
    const AlterTableType type = command.subtype;
    if (type == AT_AddInherit) after_alter_table(relation_named(reinterpret_cast<RangeVar*>(command.def)));
    if (type == AT_AlterColumnType) retyped.push_back(command.name);
    if (type == AT_AttachPartition && alter.objtype != OBJECT_INDEX) {
      after_alter_table(partition_of(command));
      after_attach(relation, partition_of(command));
    }
    if ((type == AT_DetachPartition || type == AT_DetachPartitionFinalize) && table_above(relation) != nullptr) {
      drop_triggers(partition_of(command), {"guard_partition"});
      drop_loaders(partition_of(command));
    }
    adds_column = adds_column || type == AT_AddColumn;
    changes_format = changes_format || type == AT_ChangeOwner || type == AT_SetLogged || type == AT_SetUnLogged;
  }
  after_retype_columns(relation, retyped);
  if (changes_format) keep_format_above(relation);
  // A subscriber may be unable to compare the new column, and a partition's index that is built anew is no longer its
  // identity. Citus would run the command on each shard, and again for all.
  const Table* table = adds_column || !retyped.empty() ? table_above(relation) : nullptr;
  if (table != nullptr && (table->calendar.open_end().isnull || !retyped.empty()) && !table->settings.distributed &&
      !table->settings.sharded)
    keep_replica_identity(*table);
}

}  // namespace

void before_tracked_change(Node* command) {
  before_distributed_change(command);
  for (const Oid relation : tables_to_drop(command)) {
    if (reinterpret_cast<DropStmt*>(command)->behavior != DROP_CASCADE) release_views(relation);
  }
}

void after_drop_column(Oid relation, const char* column) {
  std::optional<Settings> settings = settings_of(relation);
  if (!settings) return;
  const auto is_gone = [&](const char* name) { return strcmp(name, column) == 0; };
  const auto require = [&](const char* name) {
    if (!is_gone(name)) return;
    ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
            errmsg("cannot drop column \"%s\", which tracked table \"%s\" needs", name, get_rel_name(relation)),
            errhint("Call zipper_untrack first."));
  };
  std::ranges::for_each(settings->key, require);
  require(settings->start_column);
  require(settings->end_column);
  std::ranges::for_each(settings->sequence, require);
  if (settings->audit) std::ranges::for_each(audit_names(*settings), require);
  replace_uncompared(*settings, column, nullptr);
  if (settings->current_column != nullptr && is_gone(settings->current_column)) settings->current_column = nullptr;
  write_settings(relation, *settings);
}

void after_tracked_change(Node* command) {
  // ALTER VIEW and its like rename the columns of a table too.
  const auto* rename = command_as<RenameStmt>(command, T_RenameStmt);
  if (rename != nullptr && (rename->renameType == OBJECT_COLUMN || rename->renameType == OBJECT_ATTRIBUTE)) {
    for (const Oid relation : tables_changed_with(rename->relation))
      after_rename_column(relation, rename->subname, rename->newname);
  }
  if (const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt)) {
    for (const Oid relation : tables_changed_with(alter->relation)) after_tracked_alter(relation, *alter);
  }
  const auto* move = command_as<AlterObjectSchemaStmt>(command, T_AlterObjectSchemaStmt);
  if (move != nullptr && move->relation != nullptr) {
    keep_format_above(relation_named(makeRangeVar(move->newschema, move->relation->relname, -1)));
  }
  for (const Oid parent : parents_of_created(command)) {
    after_alter_table(parent);
    after_attach(parent);
  }
  after_distributed_change(command);
}

}  // namespace zipper
