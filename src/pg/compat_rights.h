// Version differences in where a query keeps the rights that it needs, which PostgreSQL 16 moved.
#pragma once

#include "pg/postgres.h"

namespace zipper::compat {

// The role whose rights and policies count for the entry, or InvalidOid for the caller.
inline Oid checked_as([[maybe_unused]] EState* estate, RangeTblEntry* entry) {
#if PG_VERSION_NUM >= 160000
  return entry->perminfoindex == 0 ? InvalidOid : getRTEPermissionInfo(estate->es_rteperminfos, entry)->checkAsUser;
#else
  return entry->checkAsUser;
#endif
}

inline void add_checked_entry(Query* query, RangeTblEntry* entry, AclMode rights, Oid role) {
  query->rtable = lappend(query->rtable, entry);
#if PG_VERSION_NUM >= 160000
  RTEPermissionInfo* checked = addRTEPermissionInfo(&query->rteperminfos, entry);
#else
  RangeTblEntry* checked = entry;
#endif
  checked->requiredPerms = rights;
  checked->checkAsUser = role;
}

}  // namespace zipper::compat
