// zipper_days, zipper_period, zipper_overlaps, zipper_counts and zipper_uncovered.
#include "catalog/citus.h"
#include "catalog/followed.h"
#include "citus/coordinator.h"
#include "read/counts.h"
#include "read/overlaps.h"
#include "read/ranges.h"
#include "read/uncovered.h"

using namespace zipper;

namespace {

Datum give(FunctionCallInfo call, NullableDatum result) {
  call->isnull = result.isnull;
  return result.value;
}

}  // namespace

ZIPPER_FUNCTION(zipper_days) { return give(fcinfo, days_of(VersionArgument::read(fcinfo, 0))); }

ZIPPER_FUNCTION(zipper_period) { return give(fcinfo, period_of(VersionArgument::read(fcinfo, 0))); }

// Runs only where the planner could not put plain conditions in its place.
ZIPPER_FUNCTION(zipper_overlaps) {
  return give(fcinfo, evaluate_overlaps(VersionArgument::read(fcinfo, 0), VersionArgument::read(fcinfo, 1)));
}

ZIPPER_FUNCTION(zipper_overlaps_support) {
  const auto* request = reinterpret_cast<const SupportRequestSimplify*>(PG_GETARG_POINTER(0));
  PG_RETURN_POINTER(IsA(request, SupportRequestSimplify) ? rewrite_overlaps(request->root, *request->fcall) : nullptr);
}

ZIPPER_FUNCTION(zipper_counts) {
  Arguments arguments(fcinfo);
  const Oid relation = history_or_self(arguments.oid("relation"));
  const Steps steps{arguments.time("from_date"), arguments.time("to_date"), arguments.required("step")};
  const Table& table = require_table(relation, AccessShareLock);
  (is_citus_table(relation) ? list_counts_distributed : list_counts)(table, steps, ResultRows(fcinfo));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_uncovered) {
  Arguments arguments(fcinfo);
  const Table& child = require_table(history_or_self(arguments.oid("child")), AccessShareLock);
  const Names columns = parse_names(arguments.string("columns"), "columns");
  const Table& parent = require_table(history_or_self(arguments.oid("parent")), AccessShareLock);
  list_uncovered(child, columns, parent, ResultRows(fcinfo));
  PG_RETURN_VOID();
}
