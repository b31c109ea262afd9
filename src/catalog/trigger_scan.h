// Reads pg_trigger itself, and so locks no table that has the triggers.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Shows `test` the rows that have this OID in that column, with their descriptor, until it accepts one. Without an
// index, it reads the whole catalog.
template <typename Test>
bool any_trigger(Oid index, AttrNumber column, Oid value, const Test& test) {
  ScanKeyData key;
  ScanKeyInit(&key, column, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(value));
  Relation triggers = table_open(TriggerRelationId, AccessShareLock);
  SysScanDesc scan = systable_beginscan(triggers, index, OidIsValid(index), nullptr, 1, &key);
  bool found = false;
  for (HeapTuple tuple = nullptr; !found && (tuple = systable_getnext(scan)) != nullptr;) {
    found = test(tuple, RelationGetDescr(triggers));
  }
  systable_endscan(scan);
  table_close(triggers, AccessShareLock);
  return found;
}

}  // namespace zipper
