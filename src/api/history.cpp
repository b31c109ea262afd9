// zipper_history.
#include "read/history.h"

#include "catalog/followed.h"
#include "catalog/key_json.h"

using namespace zipper;

ZIPPER_FUNCTION(zipper_history) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const Datum key = arguments.required("key");
  const Table& table = require_table(history_or_self(relation), AccessShareLock);
  list_history(table, parse_key(table, key), ResultRows(fcinfo));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_history_or_self) { PG_RETURN_OID(history_or_self(PG_GETARG_OID(0))); }
