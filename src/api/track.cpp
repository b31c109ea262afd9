// zipper_track and zipper_untrack.
#include "track/track.h"
#include "catalog/citus.h"
#include "catalog/rights.h"
#include "citus/coordinator.h"
#include "follow/schema.h"
#include "records/home.h"
#include "track/false_gaps.h"

using namespace zipper;

ZIPPER_FUNCTION(zipper_track) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  TrackOptions options;
  options.key = arguments.optional_string();
  options.start_column = arguments.optional_string();
  options.end_column = arguments.optional_string();
  options.current_column = arguments.optional_string();
  options.grain = arguments.oid("grain");
  options.bounds = arguments.optional_string();
  options.open_end = arguments.optional_string();
  options.ignore = arguments.optional_string();
  options.overwrite = arguments.optional_string();
  options.time_zone = arguments.optional_string();
  if (const std::optional<Datum> share = arguments.optional()) options.max_deleted = DatumGetFloat8(*share);
  options.since = arguments.optional_time();
  options.repair = arguments.boolean("repair");
  options.audit = arguments.optional_boolean();
  options.journal = arguments.optional_boolean();
  options.sequence = arguments.optional_string();
  options.deleted_column = arguments.optional_string();
  options.complete_until = arguments.optional_time();
  options.horizon = arguments.optional();
  options.protect = arguments.optional_boolean();
  options.retain = arguments.optional();
  require_writable_transaction("zipper_track");
  require_owner(relation);
  end_distribution(relation);
  while_tracking(relation, [&] { (is_citus_table(relation) ? track_distributed : track)(relation, options); });
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_untrack) {
  const Oid relation = Arguments(fcinfo).oid("relation");
  require_writable_transaction("zipper_untrack");
  require_owner(relation);
  (is_citus_table(relation) || OidIsValid(records_table(relation)) ? untrack_distributed : untrack)(relation);
  PG_RETURN_VOID();
}

// For zipper import: of a staging table that has the columns of a tracked one.
ZIPPER_FUNCTION(zipper_close_false_gaps) {
  Arguments arguments(fcinfo);
  const Oid versions = arguments.oid("versions");
  const Table& table = require_table(arguments.oid("target"), AccessShareLock);
  require_owner(versions);
  if (!table.calendar.inclusive()) close_false_gaps(versions, table.settings);
  PG_RETURN_VOID();
}
