// zipper_follow, zipper_follow_concurrently, zipper_unfollow, and the triggers on a followed table.
#include "follow/follow.h"

#include "catalog/rights.h"
#include "follow/concurrent.h"
#include "follow/mirror.h"
#include "follow/missed.h"
#include "follow/row.h"
#include "follow/schema.h"
#include "follow/swap.h"
#include "pg/call.h"
#include "pg/procedure.h"
#include "write/statement.h"

using namespace zipper;

namespace {

std::optional<bool> alters_in_place(const char* on_alter) {
  if (on_alter == nullptr) return std::nullopt;
  if (strcmp(on_alter, "in_place") != 0 && strcmp(on_alter, "version") != 0) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("on_alter must be 'version' or 'in_place', not '%s'", on_alter));
  }
  return strcmp(on_alter, "in_place") == 0;
}

FollowOptions read_options(Arguments& arguments) {
  FollowOptions options;
  options.history = arguments.optional_string();
  options.key = arguments.optional_string();
  options.grain = arguments.oid("grain");
  options.ignore = arguments.optional_string();
  options.audit = arguments.optional_boolean();
  options.exclude = arguments.optional_string();
  options.alters_in_place = alters_in_place(arguments.optional_string());
  options.retain = arguments.optional();
  return options;
}

}  // namespace

ZIPPER_FUNCTION(zipper_follow) {
  Arguments arguments(fcinfo);
  const Oid source = arguments.oid("source");
  const FollowOptions options = read_options(arguments);
  require_writable_transaction("zipper_follow");
  require_owner(source);
  prepare_to_follow(source, options);
  PG_RETURN_OID(follow(source, options));
}

ZIPPER_FUNCTION(zipper_follow_concurrently) {
  Arguments arguments(fcinfo);
  const Oid source = arguments.oid("source");
  const FollowOptions options = read_options(arguments);
  require_writable_transaction("zipper_follow_concurrently");
  require_owner(source);
  begin_procedure(fcinfo, "zipper_follow_concurrently");
  follow_concurrently(source, options);
  end_procedure();
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_unfollow) {
  const Oid source = Arguments(fcinfo).oid("source");
  require_writable_transaction("zipper_unfollow");
  require_owner(source);
  forget_vacated_name(link_of_source(source).history);
  unfollow(source);
  leave_unfollowed(source);
  PG_RETURN_VOID();
}

// Once for each statement and heap.
ZIPPER_FUNCTION(zipper_missed_write) {
  if (!CALLED_AS_TRIGGER(fcinfo)) refuse_trigger_call(fcinfo);
  if (std::exchange(fcinfo->flinfo->fn_extra, fcinfo->flinfo) == nullptr)
    note_replica_write(reinterpret_cast<TriggerData*>(fcinfo->context)->tg_relation);
  PG_RETURN_POINTER(nullptr);
}

// True leaves the row to the trigger's function.
ZIPPER_FUNCTION(zipper_queue_row) { PG_RETURN_BOOL(!follow_row_in_condition(fcinfo)); }

ZIPPER_FUNCTION(zipper_follow_row) {
  follow_row(trigger_call(fcinfo, TRIGGER_EVENT_AFTER, true), fcinfo->flinfo);
  PG_RETURN_POINTER(nullptr);
}

ZIPPER_FUNCTION(zipper_follow_truncate) {
  Relation source = trigger_call(fcinfo, TRIGGER_EVENT_AFTER, false).tg_relation;
  if (const Table* history = find_history(source, ShareRowExclusiveLock)) mirror(*history);
  PG_RETURN_POINTER(nullptr);
}
