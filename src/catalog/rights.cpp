#include "catalog/rights.h"

namespace zipper {
namespace {

[[noreturn]] void deny(AclResult reason, Oid relation) {
  aclcheck_error(reason, get_relkind_objtype(get_rel_relkind(relation)), get_rel_name(relation));
  pg_unreachable();
}

}  // namespace

bool has_right(Oid relation, AclMode right) { return pg_class_aclcheck(relation, GetUserId(), right) == ACLCHECK_OK; }

void require_rights(Oid relation, AclMode rights) {
  if (pg_class_aclmask(relation, GetUserId(), rights, ACLMASK_ALL) != rights) deny(ACLCHECK_NO_PRIV, relation);
}

void require_owner(Oid relation) {
  relation_owner(relation);  // reports a missing relation to superusers too
  if (!compat::owns_relation(relation, GetUserId())) deny(ACLCHECK_NOT_OWNER, relation);
}

void require_all_rows(Oid relation) {
  if (check_enable_rls(relation, InvalidOid, true) != RLS_ENABLED) return;
  ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
          errmsg("row security applies to you on tracked table \"%s\"", get_rel_name(relation)),
          errdetail("This needs all versions of a key, and a policy may hide some."),
          errhint("Use a role that row security does not apply to."));
}

bool may_read(Oid relation) {
  return has_right(relation, ACL_SELECT) && check_enable_rls(relation, InvalidOid, true) != RLS_ENABLED;
}

void require_writable_transaction(const char* function) {
  const char* command = psprintf("%s()", function);
  PreventCommandDuringRecovery(command);
  PreventCommandIfReadOnly(command);
  PreventCommandIfParallelMode(command);
}

void require_not_following(const Table& table) {
  if (table.settings.stream != nullptr) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("table \"%s\" is a history of stream \"%s\" and takes no other writes", table.name,
                   table.settings.stream),
            errhint("Write to its source, or run \"zipper stream drop %s\".", table.settings.stream));
  }
  if (!OidIsValid(table.follows)) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("table \"%s\" is the history of \"%s\" and takes no other writes", table.name,
                 get_rel_name(table.follows)),
          errhint("Write to \"%s\", or call zipper_unfollow.", get_rel_name(table.follows)));
}

const Table& lock_to_read_all(Oid relation) {
  const Table& table = require_table(relation, AccessShareLock);
  require_rights(relation, ACL_SELECT);
  require_all_rows(relation);
  return table;
}

const Table& lock_for_bulk(Oid relation, const char* function, bool dry_run) {
  if (!dry_run) require_writable_transaction(function);
  const LOCKMODE lock = dry_run ? AccessShareLock : ShareRowExclusiveLock;
  const Table& table = require_table(relation, lock);
  require_all_rows(relation);
  find_all_inheritors(relation, lock, nullptr);
  CommandCounterIncrement();
  return table;
}

RowSecurity row_security_of(Oid relation) {
  Relation opened = table_open(relation, AccessShareLock);
  const RowSecurity security{opened->rd_rel->relrowsecurity, opened->rd_rel->relforcerowsecurity};
  table_close(opened, NoLock);
  return security;
}

// A grant by another role than the owner goes with that role's own.
void limit_grants(Oid copy, Oid original) {
  Sql sql;
  const uint64 count = sql.run(R"(
      SELECT format('REVOKE %s %s ON %s FROM %s CASCADE',
                    CASE WHEN has_table_privilege(grantee, $1, privilege_type) THEN 'GRANT OPTION FOR' END,
                    privilege_type, oid::regclass, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
      FROM pg_class, aclexplode(relacl)
      WHERE oid = $2 AND grantor = relowner AND grantee <> relowner AND NOT has_table_privilege(
        grantee, $1, privilege_type || CASE WHEN is_grantable THEN ' WITH GRANT OPTION' ELSE '' END))",
                               {oid_parameter(original), oid_parameter(copy)});
  for (uint64 row = 0; row < count; ++row) run_sql(sql.text(row, 0), relation_owner(copy));
  sql.close();
}

}  // namespace zipper
