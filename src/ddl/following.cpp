#include "ddl/following.h"

#include "catalog/restoring.h"
#include "ddl/command.h"
#include "ddl/concern.h"
#include "evidence/crash_marker.h"
#include "evidence/gaps.h"
#include "follow/access.h"
#include "follow/missed.h"
#include "follow/schema.h"
#include "follow/swap.h"
#include "follow/upkeep.h"
#include "track/loaders.h"

namespace zipper {
namespace {

const AlterTableCmd& subcommand(const ListCell& cell) { return *static_cast<AlterTableCmd*>(cell.ptr_value); }

bool enables_triggers(const ListCell& cell) {
  constexpr std::array kEnabling{AT_EnableTrig, AT_EnableAlwaysTrig, AT_EnableTrigAll, AT_EnableTrigUser};
  return std::ranges::count(kEnabling, subcommand(cell).subtype) > 0;
}

bool switches_triggers(const ListCell& cell) {
  constexpr std::array kDisabling{AT_DisableTrig, AT_EnableReplicaTrig, AT_DisableTrigAll, AT_DisableTrigUser};
  return enables_triggers(cell) || std::ranges::count(kDisabling, subcommand(cell).subtype) > 0;
}

// ALTER INDEX renames a table too.
bool renames_table(const RenameStmt& rename) {
  return rename.renameType == OBJECT_TABLE || rename.renameType == OBJECT_INDEX;
}

Vector<Link> links_revoked_on(const GrantStmt& revoke) {
  Vector<Link> links;
  for (const ListCell& name : cells(revoke.objects)) {
    if (revoke.targtype == ACL_TARGET_OBJECT) {
      if (const Link link = link_of_source(relation_named(static_cast<RangeVar*>(name.ptr_value))))
        links.push_back(link);
    } else {
      for (const Link link : links_in_schema(get_namespace_oid(strVal(name.ptr_value), true))) links.push_back(link);
    }
  }
  return links;
}

const GrantStmt* as_revoke(Node* command) {
  const auto* grant = command_as<GrantStmt>(command, T_GrantStmt);
  return grant != nullptr && !grant->is_grant && grant->objtype == OBJECT_TABLE && may_concern_zipper(command)
             ? grant
             : nullptr;
}

void before_rename(const RenameStmt& rename) {
  if (rename.renameType == OBJECT_SCHEMA) note_vacated_names(get_namespace_oid(rename.subname, true));
  const Oid relation = renames_table(rename) ? own_relation_named(rename.relation) : InvalidOid;
  if (!OidIsValid(relation)) return;
  note_vacated_name(relation);
  keep_skipping(relation, rename.newname);
}

// The tables that the command may have made, given a key, or put under another name.
Vector<Oid> tables_that_may_need_history(Node* command) {
  Vector<Oid> tables;
  const auto add = [&](Oid relation) {
    if (OidIsValid(relation)) tables.push_back(relation);
  };
  if (const auto* create = command_as<CreateStmt>(command, T_CreateStmt)) add(own_relation_named(create->relation));
  if (const auto* index = command_as<IndexStmt>(command, T_IndexStmt); index != nullptr && index->unique)
    add(own_relation_named(index->relation));
  if (const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt)) {
    add(relation_named(alter->relation));
    // zipper itself detaches a partition that is about to be dropped, in the name of the table's owner.
    for (const ListCell& cell : cells(InLocalUserIdChange() ? NIL : alter->cmds)) {
      const AlterTableType type = subcommand(cell).subtype;
      if (type == AT_DetachPartition || type == AT_DetachPartitionFinalize) add(partition_of(subcommand(cell)));
    }
  }
  if (const auto* rename = command_as<RenameStmt>(command, T_RenameStmt); rename != nullptr && renames_table(*rename))
    add(relation_named(makeRangeVar(rename->relation->schemaname, rename->newname, -1)));
  const auto* move = command_as<AlterObjectSchemaStmt>(command, T_AlterObjectSchemaStmt);
  if (move != nullptr && move->objectType == OBJECT_TABLE)
    add(get_relname_relid(move->relation->relname, get_namespace_oid(move->newschema, true)));
  return tables;
}

void after_alter(const AlterTableStmt& alter) {
  const std::span<const ListCell> commands = cells(alter.cmds);
  const Oid relation = relation_named(alter.relation);
  if (std::ranges::any_of(commands, switches_triggers)) {
    const Link link = link_of_source(relation) ? link_of_source(relation) : link_of_history(relation);
    if (link) after_trigger_switch(link, relation, std::ranges::any_of(commands, enables_triggers));
  }
  for (const ListCell& cell : commands) {
    if (subcommand(cell).subtype == AT_EnableRowSecurity && may_be_restore(relation))
      secure_old_history(link_of_source(relation));
  }
}

// The triggers of an older dump come in any order. Only such a dump has zipper_follow_end.
void after_restored_trigger(const CreateTrigStmt& create) {
  const Oid relation = create.replace ? InvalidOid : own_relation_named(create.relation);
  if (!OidIsValid(relation) || !may_be_restore(relation)) return;
  const std::string_view name = create.trigname;
  if (name == "zipper_follow_end") watch_replica_writes(relation);
  if (name != "zipper_follow" && name != "zipper_follows" && name != "zipper_settings") return;
  const Link link = name == "zipper_follow" ? link_of_source(relation) : link_of_history(relation);
  secure_old_history(link);
  // The other workers of a parallel restore lock partitions in any order.
  const Table* history = link && get_rel_relkind(link.history) == RELKIND_RELATION ? peek_table(link.history) : nullptr;
  if (history == nullptr) return;
  as_upkeep([&] { add_loaders(*history); });
  // A dump of the definitions alone brings no start.
  if (!history_start(*history) && is_empty(*history)) begin_history(link.history, GetCurrentTimestamp());
}

}  // namespace

void before_following_change(Node* command) {
  if (is_upkeep()) return;
  if (const GrantStmt* revoke = as_revoke(command)) note_grants_before_revoke(links_revoked_on(*revoke));
  if (const auto* rename = command_as<RenameStmt>(command, T_RenameStmt)) before_rename(*rename);
  const auto* move = command_as<AlterObjectSchemaStmt>(command, T_AlterObjectSchemaStmt);
  if (move != nullptr && move->objectType == OBJECT_TABLE) note_vacated_name(own_relation_named(move->relation));
  std::ranges::for_each(tables_to_drop(command), note_vacated_name);
  const auto* drop = command_as<DropStmt>(command, T_DropStmt);
  for (const ListCell& name : cells(drop != nullptr && drop->removeType == OBJECT_SCHEMA ? drop->objects : NIL)) {
    if (may_concern_zipper(command)) note_vacated_names(get_namespace_oid(strVal(name.ptr_value), true));
  }
  const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt);
  for (const ListCell& cell : cells(alter != nullptr ? alter->cmds : NIL)) {
    const Oid partition = subcommand(cell).subtype == AT_AttachPartition ? partition_of(subcommand(cell)) : InvalidOid;
    if (OidIsValid(partition) && compat::owns_relation(partition, GetUserId())) release_for_attaching(partition);
  }
}

void after_following_change(Node* command) {
  if (is_upkeep() || IsBinaryUpgrade) return;
  if (as_revoke(command) != nullptr) as_upkeep([] { revoke_from_histories(); });
  if (const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt)) after_alter(*alter);
  if (const auto* create = command_as<CreateTrigStmt>(command, T_CreateTrigStmt)) after_restored_trigger(*create);
  const auto* rename = command_as<RenameStmt>(command, T_RenameStmt);
  const bool renames_schema = rename != nullptr && rename->renameType == OBJECT_SCHEMA;
  if (renames_schema) rename_history_schema(rename->subname, rename->newname);
  const Vector<Oid> tables = tables_that_may_need_history(command);
  if (renames_schema || IsA(command, CreateSchemaStmt) || !tables.empty()) continue_under_vacated_names();
  std::ranges::for_each(tables, follow_if_due);
}

}  // namespace zipper
