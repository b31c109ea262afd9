// zipper_asof and zipper_between.
#include "catalog/query.h"
#include "catalog/row_json.h"
#include "pg/call.h"
#include "read/in_force.h"
#include "read/tables.h"

using namespace zipper;

ZIPPER_FUNCTION(zipper_asof) {
  const Parameter at{get_fn_expr_argtype(fcinfo->flinfo, 0), Arguments(fcinfo).required("at")};
  const ResultRows result(fcinfo);
  for_each_table(Access::kReadRows, [&](const Table& table) {
    read_rows(psprintf("SELECT %s FROM %s t WHERE %s", row_json_sql(table, "t"), qualified_name(table.oid),
                       in_force_sql("t", "$1")),
              {at}, [&](Row row) {
                result.add({not_null(ObjectIdGetDatum(table.oid)), row.get(0)});
              });
  });
  PG_RETURN_VOID();
}

// Runs only where the planner could not put plain conditions in its place.
ZIPPER_FUNCTION(zipper_in_force) {
  const NullableDatum result = evaluate_in_force(fcinfo);
  fcinfo->isnull = result.isnull;
  return result.value;
}

ZIPPER_FUNCTION(zipper_in_force_support) {
  const auto* request = reinterpret_cast<const SupportRequestSimplify*>(PG_GETARG_POINTER(0));
  PG_RETURN_POINTER(IsA(request, SupportRequestSimplify) ? rewrite_in_force(request->root, *request->fcall) : nullptr);
}
