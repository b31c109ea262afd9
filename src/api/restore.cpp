// zipper_restore, zipper_restore_all and zipper_revert.
#include "restore/restore.h"

#include "catalog/key_json.h"
#include "catalog/rights.h"
#include "citus/coordinator.h"
#include "read/tables.h"
#include "restore/fit.h"
#include "restore/planner.h"
#include "write/exclusive.h"

using namespace zipper;

namespace {

bool is_followed(Oid relation) {
  Relation opened = relation_open(relation, AccessShareLock);
  const bool found = find_trigger(opened, "follow_row") != nullptr;
  relation_close(opened, AccessShareLock);
  return found;
}

// A dry run writes and rolls back. Where nothing can be written, it can still count.
Counts restore_tracked(Oid relation, TimestampTz at, std::optional<Datum> key, const RestoreOptions& options) {
  const bool only_counts = options.dry_run && XactReadOnly;
  Counts counts;
  run_dry_if(options.dry_run && !only_counts, [&] {
    const Table& table = lock_to_write(relation, "zipper_restore", only_counts);
    if (options.related) {
      ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
              errmsg("related is for followed tables, and \"%s\" is a tracked one", table.name));
    }
    counts = (is_distributed(table) ? restore_distributed : restore)(
        table, table.calendar.from_argument(at), key ? parse_key(table, *key) : Row{}, options.columns, only_counts);
  });
  return counts;
}

// Each once, and in the order of their names, so that two calls lock alike.
Vector<Oid> tables_to_restore(std::optional<Datum> relations) {
  Vector<Oid> tables;
  if (!relations) {
    for (const Followed& followed : all_followed()) tables.push_back(followed.source);
  } else if (array_contains_nulls(DatumGetArrayTypeP(*relations))) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("relations must not hold NULL"));
  } else {
    for (const Datum relation : elements_of(*relations)) tables.push_back(DatumGetObjectId(relation));
  }
  for (const Oid table : tables) relation_owner(table);  // reports one that does not exist
  std::ranges::sort(tables, {}, [](Oid table) { return std::string_view(qualified_name(table)); });
  tables.truncate(std::unique(tables.begin(), tables.end()) - tables.begin());
  return tables;
}

}  // namespace

ZIPPER_FUNCTION(zipper_restore) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const TimestampTz at = arguments.time("at");
  const std::optional<Datum> key = arguments.optional();
  RestoreOptions options;
  options.dry_run = arguments.boolean("dry_run");
  options.columns = arguments.optional_string();
  options.related = arguments.boolean("related");
  options.force = arguments.boolean("force");
  if (options.related && !key) ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("related needs a key"));
  require_rights(relation, ACL_SELECT | ACL_INSERT | ACL_UPDATE);
  const bool followed = is_followed(relation);
  if (followed) require_writable_transaction("zipper_restore");
  const Counts counts = (followed ? restore_followed : restore_tracked)(relation, at, key, options);
  ResultRows(fcinfo).add({bigint_value(counts.inserted), bigint_value(counts.updated), bigint_value(counts.deleted)});
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_restore_all) {
  Arguments arguments(fcinfo);
  const TimestampTz at = arguments.time("at");
  const std::optional<Datum> relations = arguments.optional();
  RestoreOptions options;
  options.dry_run = arguments.boolean("dry_run");
  options.force = arguments.boolean("force");
  require_writable_transaction("zipper_restore_all");
  restore_all(tables_to_restore(relations), at, options, ResultRows(fcinfo));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_revert) {
  Arguments arguments(fcinfo);
  const TimestampTz at = arguments.time("at");
  RestoreOptions options;
  options.dry_run = arguments.boolean("dry_run");
  options.force = arguments.boolean("force");
  if (TIMESTAMP_NOT_FINITE(at)) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("the time of a transaction must be finite"));
  }
  require_writable_transaction("zipper_revert");
  revert(at, options, ResultRows(fcinfo));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_fit) {
  const NullableDatum result = fit(fcinfo);
  fcinfo->isnull = result.isnull;
  return result.value;
}
