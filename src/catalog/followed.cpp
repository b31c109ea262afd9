#include "catalog/followed.h"

#include "catalog/streamed.h"
#include "catalog/trigger_scan.h"

namespace zipper {

// Anybody may name a history in a trigger on a table of their own, so the history must name that table in turn.
Oid history_or_self(Oid relation) {
  if (const Oid streamed = history_of_streamed_view(relation); OidIsValid(streamed)) return streamed;
  const Oid history = named_by_trigger(relation, "follow_row");
  return OidIsValid(history) && named_by_trigger(history, "follows") == relation ? history : relation;
}

Oid history_above(Oid relation) {
  const List* ancestors = get_partition_ancestors(relation);
  const Oid whole = ancestors != NIL ? llast_oid(ancestors) : relation;
  const Oid history = history_or_self(whole);
  return history != whole ? history : InvalidOid;
}

Oid named_by_trigger(Oid relation, const char* function) {
  Oid named = InvalidOid;
  any_trigger(TriggerRelidNameIndexId, Anum_pg_trigger_tgrelid, relation,
              [&](HeapTuple tuple, TupleDesc /*descriptor*/) {
                const auto& form = *reinterpret_cast<Form_pg_trigger>(GETSTRUCT(tuple));
                Trigger trigger{};
                trigger.tgfoid = form.tgfoid;
                if (is_zipper_trigger(trigger, function)) named = form.tgconstrrelid;
                return OidIsValid(named);
              });
  return named;
}

}  // namespace zipper
