// What differs between PostgreSQL's versions for the code of time travel.
#pragma once

#include "pg/compat_rights.h"

extern "C" {
#include <rewrite/rewriteManip.h>
}

namespace zipper::compat {

// What has the entry's requiredPerms, checkAsUser and selectedCols.
inline auto* rights_of([[maybe_unused]] const Query& query, RangeTblEntry* entry) {
#if PG_VERSION_NUM >= 160000
  return getRTEPermissionInfo(query.rteperminfos, entry);
#else
  return entry;
#endif
}

// Whether the rewriter made this subquery from a view.
inline bool was_view(const RangeTblEntry& entry) {
  if (entry.rtekind != RTE_SUBQUERY) return false;
#if PG_VERSION_NUM >= 160000
  return entry.relkind == RELKIND_VIEW;
#else
  const List* entries = entry.subquery->rtable;
  return entries != NIL && static_cast<const RangeTblEntry*>(linitial(entries))->relkind == RELKIND_VIEW;
#endif
}

// Puts `targets` in the place of the columns of `entry`, which the conditions know by `index`.
inline List* replace_columns(List* conditions, int index, RangeTblEntry* entry, List* targets) {
  bool has_sublinks = false;
  auto* tree = reinterpret_cast<Node*>(conditions);
#if PG_VERSION_NUM >= 180000
  tree = ReplaceVarsFromTargetList(tree, index, 0, entry, targets, 0, REPLACEVARS_REPORT_ERROR, 0, &has_sublinks);
#else
  tree = ReplaceVarsFromTargetList(tree, index, 0, entry, targets, REPLACEVARS_REPORT_ERROR, 0, &has_sublinks);
#endif
  return reinterpret_cast<List*>(tree);
}

// Grows whenever a transaction that wrote something ends, on a standby too.
inline uint64 ended_transactions() {
  LWLockAcquire(ProcArrayLock, LW_SHARED);
#if PG_VERSION_NUM >= 170000
  const uint64 count = TransamVariables->xactCompletionCount;
#else
  const uint64 count = ShmemVariableCache->xactCompletionCount;
#endif
  LWLockRelease(ProcArrayLock);
  return count;
}

}  // namespace zipper::compat
