// The triggers that zipper_track puts on a table.
#include "catalog/citus.h"
#include "catalog/restoring.h"
#include "citus/coordinator.h"
#include "write/row_write.h"
#include "write/statement.h"

namespace zipper {

// Its arguments are the table's settings.
ZIPPER_FUNCTION(zipper_begin_statement) {
  const TriggerData& call = trigger_call(fcinfo, TRIGGER_EVENT_BEFORE, false);
  const Table* table = fills_unfinished_table(call) ? nullptr : find_table(call.tg_relation);
  if (table == nullptr) PG_RETURN_POINTER(nullptr);
  check_statement(call, *table);
  // A write loads the table as zipper's calls do, and so meets the same refusals.
  if (has_citus() || table->settings.sharded) require_table(table->oid, NoLock);
  if (table->settings.distributed) prepare_distributed_write(*table);
  Statement::begin(*table, table->oid, Writer::Setting::kTrigger);
  PG_RETURN_POINTER(nullptr);
}

ZIPPER_FUNCTION(zipper_end_statement) {
  Statement::end(RelationGetRelid(trigger_call(fcinfo, TRIGGER_EVENT_AFTER, false).tg_relation));
  PG_RETURN_POINTER(nullptr);
}

ZIPPER_FUNCTION(zipper_write_row) {
  TriggerData& call = trigger_call(fcinfo, TRIGGER_EVENT_BEFORE, true);
  // A finished table stays so, and fn_extra spares the statement's other rows the question.
  if (fcinfo->flinfo->fn_extra == nullptr && fills_unfinished_table(call)) PG_RETURN_POINTER(call.tg_trigtuple);
  fcinfo->flinfo->fn_extra = fcinfo->flinfo;
  PG_RETURN_POINTER(write_row(call));
}

// The WHEN condition of an AFTER trigger, which is the only place where code runs right after the executor has
// indexed a row. Being false, it queues no event.
ZIPPER_FUNCTION(zipper_row_written) {
  Statement::executor_wrote();
  PG_RETURN_BOOL(false);
}

// For triggers that exist for the sake of their condition or their definition.
ZIPPER_FUNCTION(zipper_do_nothing) { PG_RETURN_POINTER(nullptr); }

// Partitions do not inherit statement triggers.
ZIPPER_FUNCTION(zipper_guard_partition) {
  const Table* table = find_table_above(trigger_call(fcinfo, TRIGGER_EVENT_BEFORE, false).tg_relation);
  if (table != nullptr) refuse_truncate(*table);
  PG_RETURN_POINTER(nullptr);
}

}  // namespace zipper
