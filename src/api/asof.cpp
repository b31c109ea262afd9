// zipper_asof and zipper_between.
#include "catalog/query.h"
#include "catalog/row_json.h"
#include "evidence/gaps.h"
#include "pg/call.h"
#include "pg/types.h"
#include "read/asof_filter.h"
#include "read/in_force.h"
#include "read/tables.h"

using namespace zipper;

ZIPPER_FUNCTION(zipper_asof) {
  const Parameter at{get_fn_expr_argtype(fcinfo->flinfo, 0), Arguments(fcinfo).required("at")};
  const ResultRows result(fcinfo);
  AsofFilter filter(fcinfo);
  const auto skip = [&](Oid relation, bool& is_skipped) { is_skipped = !filter.wants(relation); };
  for_each_table(Access::kReadRows, skip, [&](const Table& table) {
    Vector<Parameter> parameters;
    parameters.push_back(at);
    const char* condition = filter.condition_on(table, parameters);
    if (condition == nullptr) return;
    read_rows(psprintf("SELECT %s FROM %s t WHERE %s%s", row_json_sql(table, "t"), qualified_name(table.oid),
                       in_force_sql("t", "$1"), condition),
              parameters, [&](Row row) {
                result.add({not_null(ObjectIdGetDatum(table.oid)), row.get(0)});
              });
  });
  filter.close();
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_asof_support) {
  const auto* request = reinterpret_cast<const SupportRequestRows*>(PG_GETARG_POINTER(0));
  if (IsA(request, SupportRequestRows) && request->root != nullptr && request->node != nullptr &&
      IsA(request->node, FuncExpr))
    pass_filter_to_asof(*request->root, reinterpret_cast<FuncExpr*>(request->node));
  PG_RETURN_POINTER(nullptr);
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

// Of (time, the earliest complete time, the table's name). It is true, or fails.
ZIPPER_FUNCTION(zipper_is_unpruned) {
  const Oid type = get_fn_expr_argtype(fcinfo->flinfo, 0);
  if (!is_period_type(type)) {
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("a value of type %s is not a time", format_type_be(type)));
  }
  const bool is_pruned =
      type == DATEOID
          ? PG_GETARG_DATEADT(0) < PG_GETARG_DATEADT(1) && !DATE_IS_NOBEGIN(PG_GETARG_DATEADT(0))
          : PG_GETARG_TIMESTAMP(0) < PG_GETARG_TIMESTAMP(1) && !TIMESTAMP_IS_NOBEGIN(PG_GETARG_TIMESTAMP(0));
  if (!is_pruned) PG_RETURN_BOOL(true);
  refuse_pruned(TextDatumGetCString(PG_GETARG_DATUM(2)), print_value(type, PG_GETARG_DATUM(1)));
}
