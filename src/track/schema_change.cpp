#include "track/schema_change.h"

#include "amend/rejected.h"
#include "amend/repair.h"
#include "catalog/rights.h"
#include "shard/parent.h"
#include "track/constraints.h"
#include "track/equip.h"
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

bool holds_rows(Oid relation) {
  Sql sql(relation_owner(relation), SECURITY_NOFORCE_RLS);
  const bool found = sql.run(psprintf("SELECT FROM %s LIMIT 1", qualified_name(relation))) > 0;
  sql.close();
  return found;
}

void require_sound(const Table& table, const char* change, const char* hint) {
  Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
  check(table, snapshot, [&](const Problem& problem) {
    ereport(ERROR, errcode(ERRCODE_EXCLUSION_VIOLATION),
            errmsg("with %s, the history in table \"%s\" would be broken", change, table.name),
            may_read(table.oid)
                ? errdetail("Key %s: %s. %s", table.key.describe(problem.row), problem.name, problem.detail)
                : 0,
            errhint("%s", hint));
  });
  UnregisterSnapshot(snapshot);
}

}  // namespace

void alter_rejected(Oid relation, const char* action, const char* column) {
  const std::optional<Settings> settings = settings_of(relation);
  const Oid rejected = settings ? find_rejected(relation, *settings) : InvalidOid;
  if (!OidIsValid(rejected) || (column != nullptr && get_attnum(rejected, column) <= 0)) return;
  run_sql(psprintf("ALTER TABLE %s %s", qualified_name(rejected), action));
}

void after_rename_column(Oid relation, const char* from, const char* to) {
  std::optional<Settings> settings = settings_of(relation);
  if (!settings) return;
  const auto rename = [&](const char*& name) {
    if (name != nullptr && strcmp(name, from) == 0) name = to;
  };
  std::ranges::for_each(settings->key, rename);
  replace_uncompared(*settings, from, to);
  for (const char** name : {&settings->start_column, &settings->end_column, &settings->current_column}) rename(*name);
  write_settings(relation, *settings);
  after_alter_table(relation);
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
  replace_uncompared(*settings, column, nullptr);
  if (settings->current_column != nullptr && is_gone(settings->current_column)) settings->current_column = nullptr;
  write_settings(relation, *settings);
}

void after_alter_table(Oid relation) {
  Relation opened = relation_open(relation, AccessShareLock);
  const Table* table = find_table(opened);
  // PostgreSQL does not see a history as in use before its first row, and lets a column be renamed even then.
  if (table != nullptr) Statement::require_none(*table, "ALTER TABLE");
  if (table != nullptr || find_trigger(opened, "follow_begin") != nullptr) require_whole_table(opened);
  relation_close(opened, NoLock);
}

void after_retype_columns(Oid relation, const Names& names) {
  const Table* table = names.empty() ? nullptr : table_above(relation);
  if (table == nullptr || table->settings.sharded) return;
  const auto* name = std::ranges::find_if(names, [&](const char* each) {
    const Column* column = table->find_column(each);
    return column != nullptr && (column->kind == ColumnKind::kKey || column->kind == ColumnKind::kPeriod);
  });
  if (name == names.end()) return;
  require_sound(*table, psprintf("this change to column \"%s\"", *name),
                OidIsValid(table->follows)
                    ? "Past keys would become equal. Remove one of them with zipper_erase."
                    : "To mend it, change it after zipper_untrack, then call zipper_track with repair => true.");
}

void after_attach(Oid parent, Oid partition) {
  const Table* table = table_above(parent);
  if (table == nullptr) return;
  if (table->settings.sharded) return require_shard_partitions(table->oid);
  make_room_for_versions(*table);
  if (OidIsValid(partition) && holds_rows(partition)) {
    require_sound(*table, psprintf("partition \"%s\"", get_rel_name(partition)),
                  "To mend it, attach it after zipper_untrack, then call zipper_track with repair => true.");
  }
  equip_partitions(*table);
}

void after_detach(Oid parent, Oid partition) {
  if (table_above(parent) != nullptr) drop_triggers(partition, {"guard_partition"});
}

}  // namespace zipper
