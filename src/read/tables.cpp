#include "read/tables.h"

#include "catalog/citus.h"
#include "catalog/followed.h"
#include "catalog/trigger_scan.h"
#include "pg/internal_names.h"

namespace zipper {
namespace {

struct Candidate {
  Oid relation;
  const char* name;
};

List* relations_with_trigger(const char* function_name) {
  const Oid function = internal_function(function_name, {});
  List* relations = NIL;
  any_trigger(InvalidOid, Anum_pg_trigger_tgfoid, function, [&](HeapTuple tuple, TupleDesc /*descriptor*/) {
    relations = lappend_oid(relations, reinterpret_cast<Form_pg_trigger>(GETSTRUCT(tuple))->tgrelid);
    return false;
  });
  list_sort(relations, list_oid_cmp);
  list_deduplicate_oid(relations);
  return relations;
}

bool has_access(const FormData_pg_class& relation, Access access) {
  const Oid role = GetUserId();
  const auto on_table = [&](AclMode rights) {
    bool is_gone = false;
    return pg_class_aclcheck_ext(relation.oid, role, rights, &is_gone) == ACLCHECK_OK;
  };
  const auto on_columns = [&](AclMode rights, AclMaskHow how) {
    return pg_attribute_aclcheck_all(relation.oid, role, rights, how) == ACLCHECK_OK;
  };
  if (access == Access::kAnyRight) {
    return has_privs_of_role(role, relation.relowner) || on_table(ACL_ALL_RIGHTS_RELATION) ||
           on_columns(ACL_ALL_RIGHTS_COLUMN, ACLMASK_ANY);
  }
  if (relation.relpersistence == RELPERSISTENCE_UNLOGGED && RecoveryInProgress()) return false;
  return compat::may_use_schema(relation.relnamespace, role) &&
         (on_table(ACL_SELECT) || on_columns(ACL_SELECT, ACLMASK_ALL));
}

bool has_ancestor_in(const List* relations, Oid partition) {
  return std::ranges::any_of(cells(get_partition_ancestors(partition)),
                             [&](const ListCell& ancestor) { return list_member_oid(relations, ancestor.oid_value); });
}

// Takes no lock, so that a table which is none of the caller's business cannot make it wait.
Vector<Candidate> find_candidates(Access access) {
  const List* relations = relations_with_trigger("begin_statement");
  Vector<Candidate> candidates;
  for (const ListCell& cell : cells(relations)) {
    HeapTuple tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(cell.oid_value));
    if (tuple == nullptr) continue;
    const FormData_pg_class& relation = *reinterpret_cast<Form_pg_class>(GETSTRUCT(tuple));
    if (isOtherTempNamespace(relation.relnamespace) || !has_access(relation, access)) continue;
    if (relation.relispartition && has_ancestor_in(relations, relation.oid)) continue;
    candidates.push_back({relation.oid, NameStr(relation.relname)});
  }
  std::sort(candidates.begin(), candidates.end(), [](const Candidate& left, const Candidate& right) {
    return std::pair{std::string_view(left.name), left.relation} <
           std::pair{std::string_view(right.name), right.relation};
  });
  return candidates;
}

}  // namespace

Vector<Followed> all_followed() {
  Vector<Followed> all;
  for (const ListCell& cell : cells(relations_with_trigger("follows"))) {
    const Oid source = named_by_trigger(cell.oid_value, "follows");
    if (!OidIsValid(source) || history_or_self(source) != cell.oid_value) continue;
    if (!isOtherTempNamespace(get_rel_namespace(source))) all.push_back({source, cell.oid_value});
  }
  return all;
}

void for_each_table(Access access, Callback<const Table&> visit) {
  for_each_table(
      access, [](Oid /*relation*/, bool& /*is_skipped*/) {}, visit);
}

void for_each_table(Access access, Callback<Oid, bool&> skip, Callback<const Table&> visit) {
  MemoryContext scratch = make_context();
  for (const Candidate& candidate : find_candidates(access)) {
    in_scratch(scratch, [&] {
      bool is_skipped = false;
      skip(candidate.relation, is_skipped);
      Relation relation = is_skipped ? nullptr : try_relation_open(candidate.relation, AccessShareLock);
      if (relation == nullptr) return;
      // A shard of Citus is a part of its distributed table.
      const Table* table = citus_shard_id(relation) == 0 ? find_table(relation) : nullptr;
      if (table != nullptr) visit(*table);
      relation_close(relation, AccessShareLock);
    });
  }
}

}  // namespace zipper
