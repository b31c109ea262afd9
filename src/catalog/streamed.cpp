#include "catalog/streamed.h"

#include "catalog/followed.h"
#include "catalog/trigger_scan.h"

namespace zipper {

Oid streamed_view(Oid history) { return named_by_trigger(history, kStreamedViewFunction); }

// Anybody may name a view in a trigger on a table of their own, so the two must have one owner.
Oid history_of_streamed_view(Oid view) {
  Oid history = InvalidOid;
  if (get_rel_relkind(view) != RELKIND_VIEW) return history;
  any_trigger(InvalidOid, Anum_pg_trigger_tgconstrrelid, view, [&](HeapTuple tuple, TupleDesc /*descriptor*/) {
    const Oid table = reinterpret_cast<Form_pg_trigger>(GETSTRUCT(tuple))->tgrelid;
    if (streamed_view(table) == view && relation_owner(table) == relation_owner(view)) history = table;
    return OidIsValid(history);
  });
  return history;
}

}  // namespace zipper
