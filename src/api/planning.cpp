// The functions that the planner meets in a tracked table's definition, or puts into a plan.
#include "write/planning.h"

#include "catalog/table.h"
#include "pg/call.h"

using namespace zipper;

namespace {

void require_grain(const Table& table, FunctionCallInfo call) {
  if (get_fn_expr_argtype(call->flinfo, 1) == table.calendar.type()) return;
  ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
          errmsg("these are not the period columns of table \"%s\"", table.name));
}

}  // namespace

ZIPPER_FUNCTION(zipper_planning_support) {
  const auto* request = reinterpret_cast<const SupportRequestSimplify*>(PG_GETARG_POINTER(0));
  if (!IsA(request, SupportRequestSimplify)) PG_RETURN_POINTER(nullptr);
  if (request->root != nullptr && request->root->parse != nullptr) aim_conflict_at_current(request->root->parse);
  PG_RETURN_POINTER(linitial(request->fcall->args));
}

ZIPPER_FUNCTION(zipper_identity) {
  fcinfo->isnull = PG_ARGISNULL(0);
  return PG_GETARG_DATUM(0);
}

ZIPPER_FUNCTION(zipper_clock) {
  const Table& table = require_readable_table(Arguments(fcinfo).oid("relation"), AccessShareLock);
  require_grain(table, fcinfo);
  return table.calendar.to_datum(table.calendar.clock());
}

ZIPPER_FUNCTION(zipper_is_current) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const auto* table = static_cast<const Table*>(fcinfo->flinfo->fn_extra);
  if (table == nullptr || table->oid != relation) {
    table = &require_readable_table(relation, AccessShareLock);
    require_grain(*table, fcinfo);
    fcinfo->flinfo->fn_extra = in_context(fcinfo->flinfo->fn_mcxt, [&] { return make<Table>(*table); });
  }
  const std::optional<Datum> start = arguments.optional();
  const std::optional<Datum> end = arguments.optional();
  const Calendar& calendar = table->calendar;
  PG_RETURN_BOOL(start && table->is_current({calendar.from_datum(*start), calendar.read_end(end.value_or(0), !end)}));
}
