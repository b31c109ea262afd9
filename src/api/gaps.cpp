// zipper_gaps, and the way by which a stream records one.
#include "evidence/gaps.h"

#include "catalog/followed.h"
#include "catalog/rights.h"
#include "pg/call.h"

using namespace zipper;

ZIPPER_FUNCTION(zipper_gaps) {
  const Oid relation = Arguments(fcinfo).oid("relation");
  const Table& history = require_table(history_or_self(relation), AccessShareLock);
  // A gap tells of no row, so row security has no say.
  if (!has_right(relation, ACL_SELECT)) require_rights(history.oid, ACL_SELECT);
  const ResultRows result(fcinfo);
  for (const HistoryGap& gap : list_gaps(history.oid)) {
    result.add({not_null(TimestampTzGetDatum(gap.since)),
                gap.is_open() ? kNull : not_null(TimestampTzGetDatum(gap.until)), text_value(gap.reason)});
  }
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_record_gap) {
  Arguments arguments(fcinfo);
  const Oid history = arguments.oid("history");
  const std::optional<TimestampTz> since = arguments.optional_time();
  const TimestampTz until = arguments.optional_time().value_or(DT_NOEND);
  const char* reason = arguments.optional_string();
  require_writable_transaction("record_gap");
  require_owner(history);
  const Table& table = require_table(history, ShareRowExclusiveLock);
  if (table.settings.stream == nullptr) require_not_following(table);
  if (since > until) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("a gap cannot end before it begins"));
  }
  if (!since) {
    close_gap(history, until);
  } else if (TIMESTAMP_IS_NOEND(until)) {
    open_gap(history, *since, reason);
  } else {
    record_gap(history, {*since, until, reason});
  }
  PG_RETURN_VOID();
}
