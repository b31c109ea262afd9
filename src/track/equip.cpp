#include "track/equip.h"

#include "track/replication.h"

namespace zipper {
namespace {

// Room to rewrite a current version on its own page, which spares the index.
constexpr int kFillFactor = 90;

const char* trigger_name(Oid relation, const char* function) {
  Relation opened = table_open(relation, AccessShareLock);
  const Trigger* trigger = find_trigger(opened, function);
  const char* name = trigger != nullptr ? pstrdup(trigger->tgname) : nullptr;
  table_close(opened, NoLock);
  return name;
}

void set_fill_factor(Oid relation) {
  Relation heap = table_open(relation, AccessShareLock);
  const bool has_fill_factor = RelationGetFillFactor(heap, HEAP_DEFAULT_FILLFACTOR) != HEAP_DEFAULT_FILLFACTOR;
  table_close(heap, NoLock);
  if (!has_fill_factor) alter_table(relation, psprintf("SET (fillfactor = %d)", kFillFactor));
}

}  // namespace

void add_trigger(Oid relation, const char* name, const char* events, const char* definition, const char* function) {
  if (trigger_name(relation, function) != nullptr) return;
  // Only a constraint trigger can name a second table.
  run_sql(psprintf("CREATE %s TRIGGER %s %s ON %s %s EXECUTE FUNCTION %s.%s()",
                   std::string_view(definition).starts_with("FROM ") ? "CONSTRAINT" : "", quote_identifier(name),
                   events, qualified_name(relation), definition, kInternalSchema, function),
          relation_owner(relation));
}

void add_triggers(const Table& table) {
  // Triggers fire in the order of their names, and this one must see the row as the users' triggers leave it.
  add_trigger(table.oid, "~zipper_version", "BEFORE INSERT OR UPDATE OR DELETE", "FOR EACH ROW", "version_row");
  add_trigger(table.oid, "zipper_written", "AFTER INSERT OR UPDATE OR DELETE",
              "FOR EACH ROW WHEN (zipper_internal.row_written())", "after_row");
  add_trigger(table.oid, "zipper_end", "AFTER INSERT OR UPDATE OR DELETE", "FOR EACH STATEMENT", "end_statement");
}

void equip_partitions(const Table& table) {
  for (const ListCell& cell : cells(find_all_inheritors(table.oid, AccessShareLock, nullptr))) {
    const Oid relation = cell.oid_value;
    if (get_rel_relkind(relation) == RELKIND_RELATION) set_fill_factor(relation);
    if (relation != table.oid) {
      add_trigger(relation, "zipper_guard", "BEFORE TRUNCATE", "FOR EACH STATEMENT", "guard_partition");
    }
  }
  keep_replica_identity(table);
}

// A parent comes before its partitions, and takes its row triggers' clones along.
void drop_triggers(Oid relation, std::initializer_list<const char*> functions) {
  for (const ListCell& cell : cells(find_all_inheritors(relation, AccessExclusiveLock, nullptr))) {
    for (const char* function : functions) {
      while (const char* name = trigger_name(cell.oid_value, function)) {
        run_sql(psprintf("DROP TRIGGER %s ON %s", quote_identifier(name), qualified_name(cell.oid_value)),
                relation_owner(cell.oid_value));
      }
    }
  }
}

}  // namespace zipper
