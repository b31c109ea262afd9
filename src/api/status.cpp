// zipper_tables, zipper_loads and zipper_status.
#include "read/status.h"

#include "catalog/citus.h"
#include "catalog/followed.h"
#include "catalog/rights.h"
#include "evidence/crash_marker.h"
#include "read/tables.h"

using namespace zipper;

namespace {

NullableDatum column_list(const Names& names) { return text_value(names.empty() ? nullptr : join_names(names)); }
NullableDatum relation_value(Oid relation) { return {ObjectIdGetDatum(relation), !OidIsValid(relation)}; }

const char* on_alter_of(const Table& table) {
  if (!OidIsValid(table.follows)) return nullptr;
  return table.settings.alters_in_place ? "in_place" : "version";
}

NullableDatum horizon_of(const Settings& settings) {
  if (settings.horizon == nullptr) return kNull;
  return not_null(DirectFunctionCall3(interval_in, CStringGetDatum(settings.horizon), 0, Int32GetDatum(-1)));
}

}  // namespace

ZIPPER_FUNCTION(zipper_tables) {
  const ResultRows result(fcinfo);
  for_each_table(Access::kAnyRight, [&](const Table& table) {
    const Settings& settings = table.settings;
    result.add({relation_value(table.oid), column_list(settings.key), text_value(settings.start_column),
                text_value(settings.end_column), text_value(settings.current_column), text_value(settings.bounds),
                text_value(settings.open_end), text_value(settings.time_zone), relation_value(table.follows),
                column_list(settings.ignore), column_list(settings.overwrite),
                not_null(Float8GetDatum(settings.max_deleted)), not_null(BoolGetDatum(settings.audit)),
                column_list(settings.exclude), text_value(on_alter_of(table)), not_null(BoolGetDatum(settings.journal)),
                column_list(settings.sequence), horizon_of(settings), not_null(BoolGetDatum(settings.protect))});
  });
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_loads) {
  const Table& table = lock_to_read_all(history_or_self(Arguments(fcinfo).oid("relation")));
  require_coordinator(table.oid);
  const ResultRows result(fcinfo);
  if (!are_records_void(table)) list_loads(table, result);
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_status) {
  const Table& table = require_table(history_or_self(Arguments(fcinfo).oid("relation")), AccessShareLock);
  require_coordinator(table.oid);
  report_status(table, ResultRows(fcinfo));
  PG_RETURN_VOID();
}
