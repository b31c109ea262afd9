#include "catalog/restoring.h"

namespace zipper {
namespace {

bool is_bare_heap(Oid relation) {
  HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relation));
  if (tuple == nullptr) return false;
  const auto& form = *reinterpret_cast<Form_pg_class>(GETSTRUCT(tuple));
  const bool is_bare = form.relkind == RELKIND_RELATION && !form.relhasindex;
  ReleaseSysCache(tuple);
  return is_bare;
}

}  // namespace

// With --enable-row-security, the output leaves row_security on.
bool may_be_restore(Oid relation) {
  return !check_function_bodies && *namespace_search_path == '\0' &&
         (!row_security || client_min_messages == WARNING) && compat::owns_relation(relation, GetUserId());
}

// Locks no partition, as the restore's other workers are building their indexes.
bool may_await_rows(Oid table) {
  return get_rel_relkind(table) == RELKIND_PARTITIONED_TABLE &&
         std::ranges::any_of(cells(find_all_inheritors(table, NoLock, nullptr)),
                             [](const ListCell& cell) { return is_bare_heap(cell.oid_value); });
}

bool fills_unfinished_table(const TriggerData& call) {
  const Oid relation = RelationGetRelid(call.tg_relation);
  const FormData_pg_class& form = *call.tg_relation->rd_rel;
  if (!form.relispartition && form.relkind != RELKIND_PARTITIONED_TABLE) return false;
  if (!TRIGGER_FIRED_BY_INSERT(call.tg_event) || !may_be_restore(relation)) return false;
  if (is_bare_heap(relation)) return true;
  // With --load-via-partition-root, one partition's rows may land in another that is finished.
  return may_await_rows(form.relispartition ? llast_oid(get_partition_ancestors(relation)) : relation);
}

}  // namespace zipper
