// zipper_create_views, zipper_drop_views, and the functions that the views call.
#include "read/views.h"

#include "catalog/citus.h"
#include "catalog/followed.h"
#include "catalog/rights.h"
#include "pg/call.h"
#include "read/asof_setting.h"
#include "read/first_day.h"
#include "read/pruned_times.h"

using namespace zipper;

namespace {

// For a function of (relation, a time in the relation's grain).
const Calendar& calendar_of(FunctionCallInfo call, Oid relation) {
  const Table& table = require_readable_table(relation, AccessShareLock);
  if (get_fn_expr_argtype(call->flinfo, 1) != table.calendar.type()) {
    ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
            errmsg("the period columns of table \"%s\" are not of the type that the view expects", table.name),
            errhint("Call zipper_create_views again."));
  }
  return table.calendar;
}

void require_callers_settings(Oid relation) {
  if (!serves_another_node()) return;
  refuse_on_distributed(relation, "this query of a view",
                        "It would run on a worker, without your settings. Use zipper_asof(row, time) on the table.");
}

DateADT day_on_connection(const Calendar& calendar, Datum time) {
  const DateADT day = calendar.type() == TIMESTAMPTZOID ? DatumGetDateADT(DirectFunctionCall1(timestamptz_date, time))
                                                        : calendar.day(calendar.from_datum(time));
  if (DATE_NOT_FINITE(day)) ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("first must be finite"));
  return day;
}

Datum midnight(const Calendar& calendar, DateADT day) {
  const Datum date = DateADTGetDatum(day);
  if (calendar.is_daily()) return date;
  return calendar.type() == TIMESTAMPOID ? DirectFunctionCall1(date_timestamp, date)
                                         : DirectFunctionCall1(date_timestamptz, date);
}

}  // namespace

ZIPPER_FUNCTION(zipper_create_views) {
  const Oid relation = history_or_self(Arguments(fcinfo).oid("relation"));
  require_writable_transaction("zipper_create_views");
  const Table& table = require_table(relation, AccessShareLock);
  require_rights(relation, ACL_SELECT);
  create_views(table);
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_drop_views) {
  const Oid relation = history_or_self(Arguments(fcinfo).oid("relation"));
  require_writable_transaction("zipper_drop_views");
  relation_owner(relation);  // reports a missing relation
  drop_views(relation);
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_asof_time) {
  const Oid relation = Arguments(fcinfo).oid("relation");
  require_callers_settings(relation);
  const Calendar& calendar = calendar_of(fcinfo, relation);
  return calendar.to_datum(asof_setting(calendar));
}

ZIPPER_FUNCTION(zipper_first_start) {
  const Oid relation = Arguments(fcinfo).oid("relation");
  calendar_of(fcinfo, relation);  // refuses another grain
  const NullableDatum first = first_start(require_readable_table(relation, NoLock), fcinfo);
  fcinfo->isnull = first.isnull;
  return first.value;
}

// Each day up to today that is not pruned, with the time that its bare date stands for.
ZIPPER_FUNCTION(zipper_days_since) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const Calendar& calendar = calendar_of(fcinfo, relation);
  if (calendar.type() == TIMESTAMPTZOID) require_callers_settings(relation);
  const std::optional<Datum> first = arguments.optional();
  const DateADT today = calendar.day(calendar.clock());
  const DateADT first_day = std::max(first ? day_on_connection(calendar, *first) : today,
                                     first_complete_day(require_readable_table(relation, NoLock)));
  const ResultRows result(fcinfo);
  MemoryContext scratch = make_context();
  for (DateADT day = first_day; day <= today; ++day) {
    in_scratch(scratch, [&] { result.add({not_null(DateADTGetDatum(day)), not_null(midnight(calendar, day))}); });
  }
  PG_RETURN_VOID();
}
