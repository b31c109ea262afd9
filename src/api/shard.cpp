// What a parent calls on its shards. Each needs the rights that the same work needs through the public functions.
#include "catalog/rights.h"
#include "citus/inbox.h"
#include "citus/together.h"

using namespace zipper;

ZIPPER_FUNCTION(zipper_shard_stage) {
  Arguments arguments(fcinfo);
  const Oid target = lock_to_read_all(arguments.oid("target")).oid;
  require_rights(target, ACL_INSERT | ACL_UPDATE);
  const char* stage = arguments.string("stage");
  const Datum names = arguments.required("names");
  const Datum types = arguments.required("types");
  stage_lines(target, stage, names, types, arguments.string("lines"));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_shard_merge) {
  Arguments arguments(fcinfo);
  const Oid target = lock_to_read_all(arguments.oid("target")).oid;
  const char* stage = arguments.string("stage");
  MergeOptions options;
  options.at = arguments.optional_time();
  options.snapshot = arguments.boolean("snapshot");
  options.scope = parse_names(arguments.string("scope"), "scope");
  options.partial = arguments.boolean("partial");
  options.ignore_nulls = arguments.boolean("ignore_nulls");
  options.dry_run = arguments.boolean("dry_run");
  const TimestampTz clock = arguments.time("clock");
  const WholeLoad whole{DatumGetInt64(arguments.required("fillers")),
                        arguments.string("source"),
                        arguments.time("sent_at"),
                        arguments.optional_time(),
                        arguments.optional_time(),
                        arguments.required("days")};
  options.missing_at = arguments.optional_time();
  if (const std::optional<bool> takes_last = arguments.optional_boolean()) {
    options.duplicates = *takes_last ? Duplicates::kLast : Duplicates::kFirst;
  }
  if (options.missing_at) options.snapshot = false;

  const Table table = lock_shard(target, options, clock);
  const auto columns = MergeTotals::columns_of(merge_stage(table, stage, options, whole));
  ResultRows(fcinfo).add(
      {columns[0], columns[1], columns[2], columns[3], columns[4], columns[5], columns[6], columns[7]});
  PG_RETURN_VOID();
}
