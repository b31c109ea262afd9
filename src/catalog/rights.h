// The checks that the executor would make, for work that goes round it.
#pragma once

#include "catalog/restoring.h"
#include "catalog/table.h"

namespace zipper {

bool has_right(Oid relation, AclMode right);
// Each of `rights` must be held (42501).
void require_rights(Oid relation, AclMode rights);
void require_owner(Oid relation);
// Refuses (42501) a caller whom row security keeps from some of the table's rows.
void require_all_rows(Oid relation);
// Whether the caller may see every value of the table, in a message for instance.
bool may_read(Oid relation);
// Refuses (25006) a READ ONLY transaction and a standby.
void require_writable_transaction(const char* function);
// Refuses (55000) a history that zipper_follow or a stream keeps.
void require_not_following(const Table& table);

// For a function whose result tells of every row: the caller needs SELECT, and no row security may apply (42501).
const Table& lock_to_read_all(Oid relation);

// For an operation on a whole table, once the caller's rights are checked: blocks writers but not readers until the
// transaction ends, so that no write slips in between its reading and its writing. A dry run blocks nobody.
const Table& lock_for_bulk(Oid relation, const char* function, bool dry_run);

struct RowSecurity {
  bool enabled;
  bool forced;
};
RowSecurity row_security_of(Oid relation);
// Revokes each right on `copy` that the role does not have on `original`.
void limit_grants(Oid copy, Oid original);

}  // namespace zipper
