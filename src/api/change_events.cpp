// What the command calls before it merges change events.
#include "catalog/rights.h"
#include "cdc/order.h"
#include "pg/call.h"
#include "write/exclusive.h"

using namespace zipper;

// Of (target, a row of the staging table, marker).
ZIPPER_FUNCTION(zipper_order_events) {
  Arguments arguments(fcinfo);
  const Oid target = arguments.oid("target");
  arguments.optional();
  const char* marker = arguments.optional_string();
  const Oid staging = typeidTypeRelid(get_fn_expr_argtype(fcinfo->flinfo, 1));
  if (get_rel_relkind(staging) != RELKIND_RELATION || !isTempNamespace(get_rel_namespace(staging))) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("the events must be in a temporary table"));
  }
  require_owner(staging);
  const ResultRows rows(fcinfo);
  const Table& table = lock_to_merge(target, false);
  order_events(table, staging, marker, fcinfo);
  PG_RETURN_VOID();
}
