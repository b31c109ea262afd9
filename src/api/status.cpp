// zipper_tables, zipper_loads and zipper_status.
#include "read/status.h"

#include "catalog/rights.h"
#include "read/tables.h"
#include "shard/parent.h"

using namespace zipper;

namespace {

NullableDatum column_list(const Names& names) { return text_value(names.empty() ? nullptr : join_names(names)); }
NullableDatum relation_value(Oid relation) { return {ObjectIdGetDatum(relation), !OidIsValid(relation)}; }

}  // namespace

ZIPPER_FUNCTION(zipper_tables) {
  const ResultRows result(fcinfo);
  for_each_table(Access::kAnyRight, [&](const Table& table) {
    const Settings& settings = table.settings;
    result.add({relation_value(table.oid), column_list(settings.key), text_value(settings.start_column),
                text_value(settings.end_column), text_value(settings.current_column), text_value(settings.bounds),
                text_value(settings.open_end), text_value(settings.time_zone), relation_value(table.follows),
                column_list(settings.ignore), column_list(settings.overwrite),
                not_null(Float8GetDatum(settings.max_deleted))});
  });
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_loads) {
  const Table& table = require_table(Arguments(fcinfo).oid("relation"), AccessShareLock);
  require_rights(table.oid, ACL_SELECT);
  require_all_rows(table.oid);
  list_loads(table, ResultRows(fcinfo));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_status) {
  const Table& table = require_table(Arguments(fcinfo).oid("relation"), AccessShareLock);
  // The shards know nothing of the parent's policies and column grants.
  const auto report = table.settings.sharded && may_read(table.oid) ? report_status_of_shards : report_status;
  report(table, ResultRows(fcinfo));
  PG_RETURN_VOID();
}
