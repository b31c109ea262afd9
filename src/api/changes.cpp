// zipper_diff and zipper_changes.
#include "read/changes.h"
#include "catalog/followed.h"

using namespace zipper;

namespace {

struct RangeArguments {
  Oid relation;
  TimestampTz from;
  TimestampTz to;
};

RangeArguments read_arguments(FunctionCallInfo call) {
  Arguments arguments(call);
  return {history_or_self(arguments.oid("relation")), arguments.time("from_date"), arguments.time("to_date")};
}

}  // namespace

ZIPPER_FUNCTION(zipper_diff) {
  const auto [relation, from, to] = read_arguments(fcinfo);
  list_diff(require_table(relation, AccessShareLock), from, to, ResultRows(fcinfo));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_changes) {
  const auto [relation, from, to] = read_arguments(fcinfo);
  if (from > to) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("from_date must not be later than to_date"));
  }
  list_changes(require_table(relation, AccessShareLock), from, to, ResultRows(fcinfo));
  PG_RETURN_VOID();
}
