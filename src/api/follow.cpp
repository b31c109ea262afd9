// zipper_follow, zipper_unfollow, and the triggers on a followed table.
#include "follow/follow.h"

#include "catalog/rights.h"
#include "follow/link.h"
#include "follow/row.h"
#include "pg/call.h"
#include "write/statement.h"

using namespace zipper;

ZIPPER_FUNCTION(zipper_follow) {
  Arguments arguments(fcinfo);
  const Oid source = arguments.oid("source");
  FollowOptions options;
  options.history = arguments.optional_string();
  options.key = arguments.optional_string();
  options.grain = arguments.oid("grain");
  options.ignore = arguments.optional_string();
  require_writable_transaction("zipper_follow");
  require_owner(source);
  PG_RETURN_OID(follow(source, options));
}

ZIPPER_FUNCTION(zipper_unfollow) {
  const Oid source = Arguments(fcinfo).oid("source");
  require_writable_transaction("zipper_unfollow");
  require_owner(source);
  unfollow(source);
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_follow_begin) {
  Relation source = trigger_call(fcinfo, TRIGGER_EVENT_BEFORE, false).tg_relation;
  if (const Table* history = find_history(source, RowExclusiveLock)) {
    Statement::begin(*history, RelationGetRelid(source), Writer::Setting::kFollow);
  }
  PG_RETURN_POINTER(nullptr);
}

ZIPPER_FUNCTION(zipper_follow_row) {
  const TriggerData& call = trigger_call(fcinfo, TRIGGER_EVENT_AFTER, true);
  // A data-only restore brings the history's own rows, so the source's must not add to them.
  if (!is_restoring(RelationGetRelid(call.tg_relation))) follow_row(call, fcinfo->flinfo);
  PG_RETURN_POINTER(nullptr);
}

ZIPPER_FUNCTION(zipper_follow_truncate) {
  Relation source = trigger_call(fcinfo, TRIGGER_EVENT_AFTER, false).tg_relation;
  if (const Table* history = find_history(source, ShareRowExclusiveLock)) mirror(*history);
  PG_RETURN_POINTER(nullptr);
}
