#include "read/log_view.h"

#include "catalog/rights.h"
#include "pg/call.h"

using namespace zipper;

ZIPPER_FUNCTION(zipper_log_view) {
  Arguments arguments(fcinfo);
  const char* name = arguments.string("name");
  const Oid log = arguments.oid("log");
  const LogView view{.name = name,
                     .log = log,
                     .key = parse_names(arguments.string("key"), "key"),
                     .date_column = column_argument(arguments.string("date_column"), log),
                     .deleted_column = column_argument(arguments.optional_string(), log),
                     .bounds = arguments.string("bounds"),
                     .open_end = arguments.string("open_end")};
  require_writable_transaction("zipper_log_view");
  relation_owner(view.log);  // reports a missing relation to superusers too
  require_rights(view.log, ACL_SELECT);
  PG_RETURN_OID(create_log_view(view));
}

// A log view calls this for a row that a merge would refuse.
ZIPPER_FUNCTION(zipper_refuse_log_row) {
  Arguments arguments(fcinfo);
  const char* log = DatumGetCString(DirectFunctionCall1(regclassout, arguments.required("log")));
  const char* key = arguments.optional_string();
  const char* at = arguments.optional_string();
  if (key == nullptr)
    ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION), errmsg("log %s has a row with a null key", log));
  if (at == nullptr) {
    ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION), errmsg("log %s has a row with a null date", log),
            errdetail("Its key is %s.", key));
  }
  ereport(ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION), errmsg("log %s has different rows for one key", log),
          errdetail("Key %s appears twice on %s.", key, at),
          errhint("Remove one, or use a date_column that tells them apart."));
}
