#include "ddl/restored.h"

#include "journal/switch.h"
#include "track/format.h"
#include "track/loaders.h"
#include "upgrade/old_names.h"
#include "upgrade/old_triggers.h"
#include "upgrade/records.h"
#include "upgrade/tables.h"

namespace zipper {
namespace {

bool is_internal(const List* name, const char* function) {
  return list_length(name) == 2 && strcmp(strVal(linitial(name)), kInternalSchema) == 0 &&
         strcmp(strVal(lsecond(name)), function) == 0;
}

// In a parallel restore, the table's trigger may have come first and made it.
void accept_existing_statistics(CreateStatsStmt& create) {
  const Node* expression =
      list_length(create.exprs) == 1 ? static_cast<StatsElem*>(linitial(create.exprs))->expr : nullptr;
  if (expression != nullptr && IsA(expression, FuncCall) &&
      is_internal(reinterpret_cast<const FuncCall*>(expression)->funcname, "tracked")) {
    create.if_not_exists = true;
  }
}

// A restore with --disable-triggers would leave the records in the tables that they only pass through.
void keep_records_passing(Oid relation) {
  if (std::ranges::none_of(std::array{"records", "evidence", "loads"},
                           [&](const char* name) { return relation == internal_relation(name); })) {
    return;
  }
  Relation opened = table_open(relation, AccessShareLock);
  const bool is_off = std::ranges::any_of(triggers_of(opened->trigdesc), [](const Trigger& trigger) {
    return trigger.tgenabled != TRIGGER_FIRES_ALWAYS && has_name(std::array{"restore", "convert"}, trigger.tgname);
  });
  table_close(opened, NoLock);
  if (is_off) alter_table(relation, "ENABLE ALWAYS TRIGGER restore, ENABLE ALWAYS TRIGGER convert");
}

}  // namespace

void before_restored_command(Node* command) {
  accept_old_names(command);
  if (auto* create = command_as<CreateTrigStmt>(command, T_CreateTrigStmt)) {
    if (is_internal(create->funcname, "follow_row")) add_follow_condition(*create);
  }
  if (auto* create = command_as<CreateStatsStmt>(command, T_CreateStatsStmt)) accept_existing_statistics(*create);
}

void after_restored_command(Node* command) {
  if (IsBinaryUpgrade) return;
  if (const auto* alter = command_as<AlterTableStmt>(command, T_AlterTableStmt))
    keep_records_passing(relation_named(alter->relation));
  const auto* trigger = command_as<CreateTrigStmt>(command, T_CreateTrigStmt);
  if (trigger == nullptr || trigger->replace) return;
  const Oid relation = own_relation_named(trigger->relation);
  // A table's settings may come before the link that makes it a followed table's history.
  if (const Table* history = is_internal(trigger->funcname, "follows") ? settled_table(relation) : nullptr)
    keep_default_journal(*history);
  if (!is_internal(trigger->funcname, "begin_statement")) return;
  convert_restored_table(relation);
  if (const Table* table = sound_table(relation)) take_restored(*table);
}

void after_statistics_drop() {
  for (const Dropped& bare : list_dropped(R"(
      SELECT DISTINCT coalesce(pg_partition_root(tgrelid)::oid, tgrelid), NULL FROM pg_trigger
      WHERE EXISTS (SELECT FROM pg_event_trigger_dropped_objects() WHERE object_type = 'statistics object')
        AND tgfoid = 'zipper_internal.version_row'::regproc
        AND NOT pg_is_other_temp_schema((SELECT relnamespace FROM pg_class WHERE oid = tgrelid))
        AND NOT EXISTS (SELECT FROM pg_statistic_ext s JOIN pg_depend ON (classid, objid) = (s.tableoid, s.oid)
          WHERE (stxrelid, refclassid, refobjid) = (tgrelid, 'pg_proc'::regclass, 'zipper_internal.tracked'::regproc)))")) {
    const Table* table = sound_table(bare.relation);
    if (table != nullptr) add_statistics(*table);
  }
}

}  // namespace zipper
