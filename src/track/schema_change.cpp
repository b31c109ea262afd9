#include "track/schema_change.h"

#include "track/constraints.h"
#include "track/equip.h"

namespace zipper {
namespace {

std::optional<Settings> settings_of(Oid relation) {
  Relation opened = try_relation_open(relation, AccessShareLock);
  if (opened == nullptr) return std::nullopt;
  const std::optional<Settings> settings = read_settings(opened);
  relation_close(opened, NoLock);
  return settings;
}

}  // namespace

void after_rename_column(Oid relation, const char* from, const char* to) {
  std::optional<Settings> settings = settings_of(relation);
  if (!settings) return;
  const auto rename = [&](const char*& name) {
    if (name != nullptr && strcmp(name, from) == 0) name = to;
  };
  for (const Names* names : {&settings->key, &settings->ignore, &settings->overwrite}) {
    std::ranges::for_each(*names, rename);
  }
  for (const char** name : {&settings->start_column, &settings->end_column, &settings->current_column}) rename(*name);
  write_settings(relation, *settings);
}

void after_drop_column(Oid relation) {
  std::optional<Settings> settings = settings_of(relation);
  if (!settings) return;
  const auto is_gone = [&](const char* name) { return get_attnum(relation, name) == InvalidAttrNumber; };
  const auto require = [&](const char* name) {
    if (!is_gone(name)) return;
    ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
            errmsg("cannot drop column \"%s\", which tracked table \"%s\" needs", name, get_rel_name(relation)),
            errhint("Call zipper_untrack first."));
  };
  std::ranges::for_each(settings->key, require);
  require(settings->start_column);
  require(settings->end_column);
  for (Names* names : {&settings->ignore, &settings->overwrite}) {
    names->truncate(std::remove_if(names->begin(), names->end(), is_gone) - names->begin());
  }
  if (settings->current_column != nullptr && is_gone(settings->current_column)) settings->current_column = nullptr;
  write_settings(relation, *settings);
}

void after_alter_table(Oid relation) {
  Relation opened = relation_open(relation, AccessShareLock);
  if (find_table(opened) != nullptr || find_trigger(opened, "follow_begin") != nullptr) require_whole_table(opened);
  relation_close(opened, NoLock);
}

void after_attach(Oid parent) {
  Relation opened = relation_open(parent, AccessShareLock);
  const Table* table = find_table_above(opened);
  relation_close(opened, NoLock);
  if (table == nullptr || table->settings.sharded) return;
  make_room_for_versions(*table);
  equip_partitions(*table);
}

}  // namespace zipper
