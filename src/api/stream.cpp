// What the command "zipper stream" calls.
#include "catalog/rights.h"
#include "merge/merge.h"
#include "pg/call.h"
#include "store/end_index.h"
#include "stream/apply.h"
#include "stream/history.h"
#include "write/statement.h"

using namespace zipper;

namespace {

constexpr const char* kCommand = "zipper stream";

const Table& own_history(Arguments& arguments, LOCKMODE lock) {
  const Oid relation = arguments.oid("history");
  require_writable_transaction(kCommand);
  require_owner(relation);
  const Table& history = require_table(relation, lock);
  if (history.settings.stream == nullptr) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("table \"%s\" is not the history of a stream", history.name));
  }
  Statement::require_none(history, kCommand);
  return history;
}

Oid own_stand_in(Arguments& arguments) {
  const Oid relation = arguments.oid("stand_in");
  require_owner(relation);
  return relation;
}

// With nullptr for NULL.
Names texts_of(Datum array) {
  Datum* values = nullptr;
  bool* nulls = nullptr;
  int count = 0;
  deconstruct_array(DatumGetArrayTypeP(array), TEXTOID, -1, false, TYPALIGN_INT, &values, &nulls, &count);
  Names texts;
  for (int index = 0; index < count; ++index)
    texts.push_back(nulls[index] ? nullptr : TextDatumGetCString(values[index]));
  return texts;
}

}  // namespace

ZIPPER_FUNCTION(zipper_start_streaming) {
  Arguments arguments(fcinfo);
  require_writable_transaction(kCommand);
  const Oid stand_in = own_stand_in(arguments);
  const StreamOptions options{arguments.string("stream"), arguments.oid("schema"),     arguments.string("name"),
                              arguments.string("key"),    arguments.optional_string(), arguments.boolean("audit")};
  if (get_namespace_name(options.schema) == nullptr) {
    ereport(ERROR, errcode(ERRCODE_UNDEFINED_SCHEMA), errmsg("schema with OID %u does not exist", options.schema));
  }
  PG_RETURN_OID(start_streaming(stand_in, options));
}

ZIPPER_FUNCTION(zipper_stop_streaming) {
  Arguments arguments(fcinfo);
  stop_streaming(own_history(arguments, ShareRowExclusiveLock).oid);
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_stream_columns) {
  Arguments arguments(fcinfo);
  const Oid history = own_history(arguments, AccessShareLock).oid;
  const Oid stand_in = own_stand_in(arguments);
  follow_stand_in(history, stand_in, texts_of(arguments.required("origins")));
  PG_RETURN_VOID();
}

// The lock of a bulk operation would cancel autovacuum at each batch.
ZIPPER_FUNCTION(zipper_stream_changes) {
  const ResultRows result(fcinfo);
  Arguments arguments(fcinfo);
  const Table& history = own_history(arguments, RowExclusiveLock);
  const Names columns = parse_names(arguments.string("columns"), "columns");
  const bytea* batch = DatumGetByteaPP(arguments.required("batch"));
  const Misfits misfits =
      apply_changes(history, read_streamed_changes(history, columns, {VARDATA_ANY(batch), VARSIZE_ANY_EXHDR(batch)}));
  result.add({not_null(BoolGetDatum(misfits.has_keys)),
              misfits.lacks_value_at
                  ? not_null(TimestampTzGetDatum(history.calendar.to_result(*misfits.lacks_value_at)))
                  : kNull});
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_stream_truncation) {
  Arguments arguments(fcinfo);
  const Table& history = own_history(arguments, RowExclusiveLock);
  apply_truncation(history, {history.calendar.time_of(arguments.time("at")), arguments.optional_string(),
                             arguments.optional_string()});
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_stream_snapshot) {
  const ResultRows result(fcinfo);
  Arguments arguments(fcinfo);
  const Oid relation = own_history(arguments, AccessShareLock).oid;
  MergeOptions options{.source = own_stand_in(arguments), .at = arguments.time("at"), .snapshot = true, .force = true};
  options.dry_run = arguments.boolean("dry_run");
  const Counts counts = merge(lock_for_bulk(relation, kCommand, options.dry_run), options).counts;
  if (!options.dry_run) add_time_index(require_table(relation, NoLock));
  result.add({bigint_value(counts.inserted), bigint_value(counts.updated), bigint_value(counts.deleted)});
  PG_RETURN_VOID();
}
