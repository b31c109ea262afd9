// zipper_history.
#include "read/history.h"

#include "catalog/key_json.h"
#include "follow/link.h"

using namespace zipper;

namespace {

// nullptr unless the relation itself is followed.
const Table* history_of(Oid relation) {
  const Table* history = find_history(relation, AccessShareLock);
  return history != nullptr && history->follows == relation ? history : nullptr;
}

}  // namespace

ZIPPER_FUNCTION(zipper_history) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const Datum key = arguments.required("key");
  const Table* history = history_of(relation);
  const Table& table = history != nullptr ? *history : require_table(relation, AccessShareLock);
  list_history(table, parse_key(table, key), ResultRows(fcinfo));
  PG_RETURN_VOID();
}
