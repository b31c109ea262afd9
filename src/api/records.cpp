// What pg_dump and a restore call.
#include "upgrade/records.h"
#include "catalog/rights.h"
#include "citus/records.h"
#include "evidence/batch.h"
#include "evidence/crash_marker.h"
#include "records/batch_text.h"
#include "records/dump.h"
#include "records/packing.h"
#include "write/statement.h"

using namespace zipper;

// The kind of the dump's one row that is no batch.
constexpr std::string_view kCrashMarker = "crash marker";

ZIPPER_FUNCTION(zipper_batch_in) { return pack(batch_from_text(PG_GETARG_CSTRING(0))); }

ZIPPER_FUNCTION(zipper_batch_out) { PG_RETURN_CSTRING(batch_to_text(unpack(PG_GETARG_DATUM(0)))); }

// A subscriber may drop a type before the publisher's deletions of its values arrive. Packed anew, the stored batch has
// then lost the same values as the one that it is compared with.
static Datum packed_anew(Datum batch) { return pack(unpack(batch)); }

ZIPPER_FUNCTION(zipper_batch_equal) {
  return DirectFunctionCall2(byteaeq, packed_anew(PG_GETARG_DATUM(0)), packed_anew(PG_GETARG_DATUM(1)));
}

ZIPPER_FUNCTION(zipper_batch_hash) { return DirectFunctionCall1(hashvarlena, packed_anew(PG_GETARG_DATUM(0))); }

// A temporary table leaves its records behind for a while.
ZIPPER_FUNCTION(zipper_may_read) {
  PG_RETURN_BOOL(get_rel_name(PG_GETARG_OID(0)) != nullptr && may_read(PG_GETARG_OID(0)));
}

ZIPPER_FUNCTION(zipper_dump_records) {
  const ResultRows result(fcinfo);
  if (const std::optional<Datum> relation = Arguments(fcinfo).optional()) {
    require_rights(DatumGetObjectId(*relation), ACL_SELECT);
    require_all_rows(DatumGetObjectId(*relation));
    dump_records(DatumGetObjectId(*relation), result);
    // A whole dump has these in <table>_records.
    read_spread_records(DatumGetObjectId(*relation), [&](const Batch& batch, const RecordSet& records) {
      dump_batch(DatumGetObjectId(*relation), batch, records, result);
    });
  } else {
    for (const Oid table : tables_to_dump()) {
      dump_records(table, result);
      if (has_crash_marker(table))
        result.add({not_null(ObjectIdGetDatum(table)), text_value(kCrashMarker.data()), kNull, kNull, kNull});
    }
  }
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_restore_record) {
  const TriggerData& call = trigger_call(fcinfo, TRIGGER_EVENT_BEFORE, true);
  if (RelationGetRelid(call.tg_relation) != internal_relation("records")) refuse_trigger_call(fcinfo);
  const Row row = row_of(call.tg_trigslot);
  enum Column : std::uint8_t { kTable, kOldKind, kOldRecord, kFiling, kBatch };
  const bool is_old = !row.nulls[kOldKind] && !row.nulls[kOldRecord];
  const bool is_marker = !row.nulls[kOldKind] && TextDatumGetCString(row.values[kOldKind]) == kCrashMarker;
  if (row.nulls[kTable] || (!is_old && !is_marker && (row.nulls[kFiling] || row.nulls[kBatch]))) {
    ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION), errmsg("records need a table, a filing and a batch"));
  }
  const Oid relation = DatumGetObjectId(row.values[kTable]);
  if (may_restore_records(relation)) {
    set_mark(relation, kRestoredMark);
    if (is_marker) {
      set_crash_marker(relation);
    } else if (is_old) {
      hold_old_record(relation, TextDatumGetCString(row.values[kOldKind]), row.values[kOldRecord]);
    } else {
      restore_batch(relation, row.values[kFiling], TextDatumGetCString(row.values[kBatch]));
    }
  }
  PG_RETURN_POINTER(nullptr);
}

ZIPPER_FUNCTION(zipper_replicate_record) {
  const TriggerData& call = trigger_call(fcinfo, TRIGGER_EVENT_BEFORE, true);
  if (RelationGetRelid(call.tg_relation) != internal_relation(kStoreName)) refuse_trigger_call(fcinfo);
  const Row row = row_of(call.tg_trigslot);
  const Batch batch{.kind = RecordKind{DatumGetChar(row.values[kOfKind])},
                    .first = DatumGetInt64(row.values[kFirstNumber]),
                    .last = DatumGetInt64(row.values[kLastNumber])};
  if (!row.nulls[kRecords])
    make_way_for_batch(DatumGetObjectId(row.values[kOfTable]), batch, unpack(row.values[kRecords]));
  return PointerGetDatum(call.tg_trigtuple);
}
