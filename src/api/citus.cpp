// zipper_distribute, and what the nodes of a cluster call on each other. Each of those needs the rights that the same
// work needs through the public functions.
#include "catalog/citus.h"
#include "catalog/rights.h"
#include "citus/coordinator.h"
#include "citus/merge.h"
#include "citus/records.h"
#include "citus/stage.h"
#include "evidence/batch.h"
#include "journal/pending.h"
#include "journal/switch.h"
#include "write/exclusive.h"

using namespace zipper;

namespace {

const Table& shard_to_merge_into(Oid shard, bool dry_run) { return require_shard(lock_to_merge(shard, dry_run)); }

const Table& own_shard(Arguments& arguments) {
  return require_shard(lock_as_owner(arguments.oid("shard"), "zipper_track", false));
}

}  // namespace

ZIPPER_FUNCTION(zipper_distribute) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const char* column = arguments.optional_string();
  const char* colocate_with = arguments.optional_string();
  require_writable_transaction("zipper_distribute");
  require_owner(relation);
  distribute(relation, column, colocate_with);
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_answer_coordinator) {
  Arguments arguments(fcinfo);
  const char* statement = arguments.string("statement");
  const Datum parameters = arguments.required("parameters");
  answer_coordinator(statement, parameters, arguments.required("settings"), ResultRows(fcinfo));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_stage_rows) {
  Arguments arguments(fcinfo);
  const Table& shard = shard_to_merge_into(arguments.oid("shard"), true);
  const char* stage = arguments.string("stage");
  const Datum names = arguments.required("names");
  const Datum types = arguments.required("types");
  stage_lines(shard.oid, stage, names, types, arguments.string("lines"));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_list_snapshots) {
  Arguments arguments(fcinfo);
  const Table& shard = shard_to_merge_into(arguments.oid("shard"), true);
  const Oid source = arguments.oid("source");
  list_snapshots(shard, read_shard_options(source, arguments.required("arguments")), ResultRows(fcinfo));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_merge_on_shard) {
  Arguments arguments(fcinfo);
  const Oid shard = arguments.oid("shard");
  const Oid source = arguments.oid("source");
  const MergeOptions options = read_shard_options(source, arguments.required("arguments"));
  merge_beside(shard_to_merge_into(shard, options.dry_run), options, arguments.required("snapshots"),
               ResultRows(fcinfo));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_take_records) {
  Arguments arguments(fcinfo);
  own_shard(arguments);
  take_records(arguments.string("lines"));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_refile_shard) {
  Arguments arguments(fcinfo);
  settle_records(own_shard(arguments));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_drop_shard_journal) {
  Arguments arguments(fcinfo);
  drop_journal(own_shard(arguments));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_retrack_shard) {
  Arguments arguments(fcinfo);
  const Table& shard = own_shard(arguments);
  Names old_sequence;
  for (const Datum name : elements_of(arguments.required("old_sequence")))
    old_sequence.push_back(TextDatumGetCString(name));
  PG_RETURN_BOOL(retrack_shard(shard, old_sequence, arguments.boolean("had_journal")));
}

ZIPPER_FUNCTION(zipper_find_load) {
  Arguments arguments(fcinfo);
  const Table& shard = require_shard(lock_to_read_all(arguments.oid("shard")));
  const int64 id = DatumGetInt64(arguments.required("load_id"));
  require_journal(shard);
  LoadsBackward loads(shard, GetActiveSnapshot());
  const JournalLoad* load = &loads.next();
  while (load->id != id && !load->is(kStartAction)) load = &loads.next();
  ResultRows(fcinfo).add({not_null(BoolGetDatum(!load->is(kStartAction))), bigint_value(load->id),
                          bigint_value(load->seq), not_null(TimestampTzGetDatum(load->committed_at))});
  loads.close();
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_draw_load_ids) {
  const int count = DatumGetInt32(Arguments(fcinfo).required("count"));
  if (!superuser())
    ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE), errmsg("only a superuser may draw load ids"));
  if (count < 1) ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("count must be positive"));
  const auto [first, at] = draw_load_ids(count);
  return CStringGetTextDatum(psprintf(INT64_FORMAT " " INT64_FORMAT, first, at));
}
