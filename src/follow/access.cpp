#include "follow/access.h"

#include "catalog/rights.h"
#include "read/views.h"

namespace zipper {

void follow_owner(Link link) {
  const Oid from = relation_owner(link.history);
  const Oid to = relation_owner(link.source);
  if (from == to) return;
  // A history that was given to another role must not come back by a change of the source.
  if (!compat::owns_relation(link.history, GetUserId())) {
    ereport(WARNING,
            errmsg("history \"%s\" stays with role \"%s\"", get_rel_name(link.history), GetUserNameFromId(from, false)),
            errdetail("Only its owner can give it to the owner of \"%s\".", get_rel_name(link.source)));
    return;
  }
  const List* tables = find_all_inheritors(link.history, AccessExclusiveLock, nullptr);
  for (const ListCell& cell : cells(list_concat(find_views(link.history), tables))) {
    if (relation_owner(cell.oid_value) != from) continue;
    run_sql(psprintf("ALTER TABLE %s OWNER TO %s", qualified_name(cell.oid_value),
                     quote_identifier(GetUserNameFromId(to, false))));
  }
}

void follow_security(Link link) {
  const RowSecurity source = row_security_of(link.source);
  const RowSecurity history = row_security_of(link.history);
  if (!source.enabled) return;
  if (require_table(link.history, NoLock).settings.follows_security) {
    if (!history.enabled) alter_table(link.history, "ENABLE ROW LEVEL SECURITY");
    if (source.forced && !history.forced) alter_table(link.history, "FORCE ROW LEVEL SECURITY");
  } else if (!history.enabled) {
    ereport(WARNING,
            errmsg("table \"%s\" has row security, but its history \"%s\" does not", get_rel_name(link.source),
                   get_rel_name(link.history)),
            errhint("Enable row level security on the history, and give it policies."));
  }
}

}  // namespace zipper
