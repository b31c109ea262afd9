// zipper_travel and zipper_travel_time.
#include "pg/call.h"
#include "travel/hooks.h"
#include "travel/setting.h"

extern "C" {
#include <tcop/pquery.h>
}

using namespace zipper;

namespace {

// Within a function or a DO block, a transaction has further statements even outside a transaction block.
bool is_called_by_client(FunctionCallInfo call) {
  const QueryDesc* query = ActivePortal != nullptr ? ActivePortal->queryDesc : nullptr;
  return query != nullptr && query->estate != nullptr && call->flinfo->fn_mcxt == query->estate->es_query_cxt;
}

}  // namespace

ZIPPER_FUNCTION(zipper_travel) {
  Arguments arguments(fcinfo);
  const std::optional<TimestampTz> at = arguments.optional_time();
  const bool local = arguments.boolean("local");
  const Unfollowed unfollowed = parse_unfollowed(arguments.string("unfollowed"));
  if (local) WarnNoTransactionBlock(is_called_by_client(fcinfo), "zipper_travel with local => true");
  travel(at, local, unfollowed);
  note_travel();
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_travel_time) {
  if (!is_travelling()) PG_RETURN_NULL();
  PG_RETURN_TIMESTAMPTZ(travel_time());
}
