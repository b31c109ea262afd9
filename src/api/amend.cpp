// zipper_rollback, zipper_rollback_preview, zipper_retract, zipper_correct, zipper_compact, zipper_prune and
// zipper_erase.
#include "amend/compact.h"
#include "amend/one_key.h"
#include "amend/preview.h"
#include "catalog/followed.h"
#include "catalog/key_json.h"
#include "catalog/rights.h"
#include "citus/coordinator.h"
#include "pg/attempt.h"
#include "write/exclusive.h"

using namespace zipper;

namespace {

// `to` is in the table's bounds. Without a horizon, undated writes would be stamped with the time after it.
Period period_to_correct(const Table& table, TimestampTz from, std::optional<TimestampTz> to) {
  const Calendar& calendar = table.calendar;
  const Time last = to ? calendar.from_argument(*to) : kNever;
  const Period period{calendar.from_argument(from), calendar.read_given_end(calendar.to_datum(last), !to)};
  if (period.is_empty()) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("the period to correct is empty"),
            errhint(calendar.inclusive() ? "to_date is its last day." : "to_date is the first time after it."));
  }
  calendar.require_writable(period.start);
  if (!period.is_open()) calendar.require_writable(table.has_horizon() ? last : period.end);
  return period;
}

}  // namespace

ZIPPER_FUNCTION(zipper_rollback) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const TimestampTz to_date = arguments.time("to_date");
  const bool dry_run = arguments.boolean("dry_run");
  const bool force = arguments.boolean("force");
  const Table& table = lock_as_owner(relation, "zipper_rollback", dry_run);
  require_not_following(table);
  const RollbackCounts counts = (is_distributed(table) ? roll_back_distributed : roll_back)(
      table, table.calendar.from_argument(to_date), dry_run, force);
  ResultRows(fcinfo).add({bigint_value(counts.removed), bigint_value(counts.reopened)});
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_rollback_preview) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const TimestampTz to_date = arguments.time("to_date");
  require_owner(relation);
  const Table& table = require_table(relation, AccessShareLock);
  require_all_rows(relation);
  require_not_following(table);
  preview_rollback(table, table.calendar.from_argument(to_date), ResultRows(fcinfo));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_retract) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const TimestampTz at = arguments.time("at");
  const bool dry_run = arguments.boolean("dry_run");
  const std::optional<Datum> key = arguments.optional();
  const Table& table = lock_as_owner(relation, "zipper_retract", dry_run);
  require_not_following(table);
  if (TIMESTAMP_NOT_FINITE(at)) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("the time to retract must be finite"));
  }
  const Time time = table.calendar.from_argument(at);
  const bool on_shards = is_distributed(table);
  const int64 changed =
      key ? (on_shards ? retract_key_distributed : retract_key)(table, parse_key(table, *key), time, dry_run)
          : (on_shards ? retract_distributed : retract)(table, time, dry_run);
  ResultRows(fcinfo).add({bigint_value(changed)});
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_correct) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const Datum key = arguments.required("key");
  const std::optional<Datum> changes = arguments.optional();
  const TimestampTz from_date = arguments.time("from_date");
  const std::optional<TimestampTz> to_date = arguments.optional_time();
  const bool dry_run = arguments.boolean("dry_run");
  require_rights(relation, ACL_UPDATE);
  const Table& table = lock_to_write(relation, "zipper_correct", dry_run);
  const Period period = period_to_correct(table, from_date, to_date);
  const Correction* correction = changes ? make<Correction>(parse_correction(table, *changes)) : nullptr;

  Corrected result;
  const auto run = [&] { result = correct(table, parse_key(table, key), correction, period, dry_run); };
  if (is_distributed(table)) {
    result = correct_distributed(table, parse_key(table, key), changes, from_date, to_date, dry_run);
  } else if (dry_run) {
    // A dry run fires the BEFORE triggers that may change its rows.
    run_and_undo(run);
  } else {
    run();
  }
  ResultRows(fcinfo).add({result.load_id ? bigint_value(*result.load_id) : kNull, bigint_value(result.versions)});
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_compact) {
  Arguments arguments(fcinfo);
  const Oid relation = history_or_self(arguments.oid("relation"));
  const bool dry_run = arguments.boolean("dry_run");
  const Table& table = lock_as_owner(relation, "zipper_compact", dry_run);
  require_not_following(table);
  ResultRows(fcinfo).add({bigint_value((is_distributed(table) ? compact_distributed : compact)(table, dry_run))});
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_prune) {
  Arguments arguments(fcinfo);
  const Oid relation = history_or_self(arguments.oid("relation"));
  const TimestampTz before = arguments.time("before");
  const bool dry_run = arguments.boolean("dry_run");
  const Table& table = lock_as_owner(relation, "zipper_prune", dry_run);
  ResultRows(fcinfo).add({bigint_value(
      (is_distributed(table) ? prune_distributed : prune)(table, table.calendar.from_argument(before), dry_run))});
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_erase) {
  Arguments arguments(fcinfo);
  const Oid relation = history_or_self(arguments.oid("relation"));
  const Datum key = arguments.required("key");
  const bool dry_run = arguments.boolean("dry_run");
  const bool tell_feed = arguments.boolean("tell_feed");
  const Table& table = lock_as_owner(relation, "zipper_erase", dry_run);
  ResultRows(fcinfo).add(
      {bigint_value((is_distributed(table) ? erase_distributed : erase)(table, key, dry_run, tell_feed))});
  PG_RETURN_VOID();
}
