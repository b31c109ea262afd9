// Taking a table from its plain writers, for an operation on all of it.
#pragma once

#include "catalog/rights.h"
#include "write/statement.h"

namespace zipper {

// For one that gives it versions, once the caller's rights are checked.
inline const Table& lock_to_write(Oid relation, const char* function, bool dry_run) {
  const Table& table = lock_for_bulk(relation, function, dry_run);
  require_not_following(table);
  Statement::require_none(table, function);
  return table;
}

inline const Table& lock_to_merge(Oid relation, bool dry_run) {
  require_rights(relation, ACL_SELECT | ACL_INSERT | ACL_UPDATE);
  return lock_to_write(relation, "zipper_merge", dry_run);
}

inline const Table& lock_as_owner(Oid relation, const char* function, bool dry_run) {
  require_owner(relation);
  const Table& table = lock_for_bulk(relation, function, dry_run);
  Statement::require_none(table, function);
  return table;
}

}  // namespace zipper
