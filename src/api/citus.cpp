// zipper_distribute, and what the coordinator calls on the shards. Each of those needs the rights that the same work
// needs through the public functions.
#include "catalog/rights.h"
#include "citus/coordinator.h"
#include "citus/inbox.h"
#include "citus/worker.h"
#include "merge/arguments.h"
#include "write/exclusive.h"

using namespace zipper;

ZIPPER_FUNCTION(zipper_distribute) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const char* column = arguments.optional_string();
  const char* colocate_with = arguments.optional_string();
  require_writable_transaction("zipper_distribute");
  require_owner(relation);
  distribute(relation, column, colocate_with);
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_on_shard) {
  Arguments arguments(fcinfo);
  const char* statement = arguments.string("statement");
  answer_coordinator(statement, arguments.string("parameters"), ResultRows(fcinfo));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_merge_beside) {
  Arguments arguments(fcinfo);
  const Oid target = arguments.oid("target");
  const TimestampTz clock = arguments.time("clock");
  const Datum settings = arguments.required("settings");
  const MergeOptions options = read_merge_options(arguments);
  merge_beside(lock_shard(target, options, clock), options, settings, ResultRows(fcinfo));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_take_evidence) {
  Arguments arguments(fcinfo);
  const Table& table = lock_as_owner(arguments.oid("relation"), "zipper_distribute", false);
  take_evidence(table, arguments.string("batches"));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_keep_own_evidence) {
  Arguments arguments(fcinfo);
  const Table& table = lock_as_owner(arguments.oid("relation"), "zipper_distribute", false);
  const char* column = arguments.string("column_name");
  const int32 least = DatumGetInt32(arguments.required("least_hash"));
  keep_own_evidence(table, column, {least, DatumGetInt32(arguments.required("greatest_hash"))});
  PG_RETURN_VOID();
}
