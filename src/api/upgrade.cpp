// What the update scripts call, and a restore of an older release's dump.
#include "evidence/batch.h"
#include "records/dump.h"
#include "upgrade/records.h"
#include "upgrade/tables.h"
#include "write/statement.h"

using namespace zipper;

ZIPPER_FUNCTION(zipper_convert_tables) {
  convert_all_tables();
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_restore_old_records) {
  if (CALLED_AS_TRIGGER(fcinfo) &&
      TRIGGER_FIRED_FOR_STATEMENT(reinterpret_cast<TriggerData*>(fcinfo->context)->tg_event)) {
    convert_restored_records();
    PG_RETURN_POINTER(nullptr);
  }
  const TriggerData& call = trigger_call(fcinfo, TRIGGER_EVENT_BEFORE, true);
  const Oid inbox = RelationGetRelid(call.tg_relation);
  if (inbox != internal_relation("evidence") && inbox != internal_relation("loads")) refuse_trigger_call(fcinfo);
  const Oid relation = DatumGetObjectId(row_of(call.tg_trigslot).values[require_column(call.tg_relation, "relation")]);
  if (may_restore_records(relation)) {
    set_mark(relation, kRestoredMark);
    const char* json =
        TextDatumGetCString(DirectFunctionCall1(row_to_json, ExecFetchSlotHeapTupleDatum(call.tg_trigslot)));
    hold_old_record(relation, get_rel_name(inbox), DirectFunctionCall1(jsonb_in, CStringGetDatum(json)));
  }
  PG_RETURN_POINTER(nullptr);
}
