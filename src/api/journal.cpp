// zipper_journal, zipper_known, zipper_feed, zipper_undo and zipper_trim_journal.
#include "catalog/citus.h"
#include "catalog/followed.h"
#include "citus/coordinator.h"
#include "follow/source_heap.h"
#include "journal/feed.h"
#include "journal/forgetting.h"
#include "journal/known_key.h"
#include "journal/loads.h"
#include "journal/reading.h"
#include "records/upkeep.h"
#include "undo/undo.h"
#include "write/exclusive.h"

using namespace zipper;

namespace {

// The journal holds rows that a policy may hide.
const Table& open_to_read(Oid relation) {
  const Table& table = lock_to_read_all(relation);
  require_journal(table);
  return table;
}

// For what takes the journal for a whole account of the table's changes.
const Table& open_to_wind_back(Oid relation) {
  const Table& table = open_to_read(relation);
  if (!is_subscribed_without_records(table.oid)) return table;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("the journal of table \"%s\" lacks the changes that its subscription brings", table.name),
          errhint("Ask the publisher. A publication FOR ALL TABLES brings the journal along."));
}

Oid table_of_type(Oid type) {
  const Oid relation = typeidTypeRelid(type);
  if (!OidIsValid(relation)) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("template must be a row of a tracked table, not of type %s", format_type_be(type)),
            errhint("Write NULL::the_table."));
  }
  return relation;
}

// For a function that returns rows of the table.
auto returned_rows(FunctionCallInfo call) {
  InitMaterializedSRF(call, 0);
  const auto* result = reinterpret_cast<ReturnSetInfo*>(call->resultinfo);
  return [result](Row row) { tuplestore_putvalues(result->setResult, result->setDesc, row.values, row.nulls); };
}

// A row of a followed table has no period, so only the versions that were current can be told. A column that the
// history lacks is NULL.
void list_known_rows(const Table& history, Oid source, const KnownPoint& point, Callback<Row> give) {
  TupleDesc descriptor = lookup_rowtype_tupdesc_copy(get_rel_type_id(source), -1);
  const Row row = make_row(descriptor->natts);
  Vector<int> kept;
  for (int place = 0; place < descriptor->natts; ++place) {
    const FormData_pg_attribute& column = *TupleDescAttr(descriptor, place);
    kept.push_back(has_place_for(history, column) ? find_column(history.descriptor, NameStr(column.attname))
                                                  : kNoColumn);
  }
  list_known(history, point, [&](Row version) {
    if (!history.period(version).is_open()) return;
    for (int place = 0; place < descriptor->natts; ++place)
      row.set(place, kept[place] != kNoColumn ? version.get(kept[place]) : kNull);
    give(row);
  });
}

}  // namespace

ZIPPER_FUNCTION(zipper_journal) {
  const Table& table = open_to_read(history_or_self(Arguments(fcinfo).oid("relation")));
  const ResultRows result(fcinfo);
  read_records(
      table, [&] { list_journal_distributed(table, result); }, [&] { list_journal(table, result); });
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_known) {
  Arguments arguments(fcinfo);
  arguments.optional();
  const std::optional<TimestampTz> at = arguments.optional_time();
  const std::optional<Datum> load = arguments.optional();
  if (at.has_value() == load.has_value()) {
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("give either at or load_id"));
  }
  const Oid relation = table_of_type(get_fn_expr_argtype(fcinfo->flinfo, 0));
  const Table& table = open_to_wind_back(history_or_self(relation));
  const KnownPoint point{at, load ? std::optional(DatumGetInt64(*load)) : std::nullopt};
  const auto give = returned_rows(fcinfo);
  if (table.oid != relation) {
    list_known_rows(table, relation, point, give);
    PG_RETURN_VOID();
  }
  const Row key = key_passed_to_known(table, fcinfo);
  read_records(
      table, [&] { list_known_distributed(table, point, give); },
      [&] { key ? list_known_of_key(table, point, key, give) : list_known(table, point, give); });
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_known_support) {
  constexpr double kVersionsOfKey = 10;
  auto* request = reinterpret_cast<SupportRequestRows*>(PG_GETARG_POINTER(0));
  if (!IsA(request, SupportRequestRows) || request->node == nullptr || !IsA(request->node, FuncExpr) ||
      !pass_key_to_known(request->root, reinterpret_cast<FuncExpr*>(request->node))) {
    PG_RETURN_POINTER(nullptr);
  }
  request->rows = kVersionsOfKey;
  PG_RETURN_POINTER(request);
}

ZIPPER_FUNCTION(zipper_known_on_shard) {
  Arguments arguments(fcinfo);
  arguments.optional();
  const std::optional<TimestampTz> at = arguments.optional_time();
  const int64 load = DatumGetInt64(arguments.required("load_id"));
  const int64 seq = DatumGetInt64(arguments.required("seq"));
  const Table& shard = require_shard(open_to_read(table_of_type(get_fn_expr_argtype(fcinfo->flinfo, 0))));
  list_known(shard, {at, at ? std::nullopt : std::optional(load), seq}, returned_rows(fcinfo));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_feed) {
  Arguments arguments(fcinfo);
  const Oid relation = history_or_self(arguments.oid("relation"));
  const int64 after = DatumGetInt64(arguments.required("after"));
  if (after < 0) ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("after must not be negative"));
  const Table& table = open_to_wind_back(relation);
  // A reader could pass by a load that has yet to show on some worker.
  const auto refuse = [&] {
    refuse_on_distributed(
        relation, "zipper_feed",
        "Its workers commit in no fixed order. Read zipper_changes instead, from a time before any late row.");
  };
  read_records(table, refuse, [&] { list_feed(table, after, ResultRows(fcinfo)); });
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_undo) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const int64 load = DatumGetInt64(arguments.required("load_id"));
  const bool dry_run = arguments.boolean("dry_run");
  const Table& table = lock_as_owner(relation, "zipper_undo", dry_run);
  require_not_following(table);
  require_journal(table);
  const auto [undo_id, keys_changed, repeats] = (is_distributed(table) ? undo_distributed : undo)(table, load, dry_run);
  if (keys_changed == 0) repeats.tell(load);
  ResultRows(fcinfo).add({undo_id ? bigint_value(*undo_id) : kNull, bigint_value(keys_changed)});
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_undo_on_shard) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("shard");
  const int64 load = DatumGetInt64(arguments.required("load_id"));
  const bool dry_run = arguments.boolean("dry_run");
  const Table& shard = require_shard(lock_as_owner(relation, "zipper_undo", dry_run));
  require_journal(shard);
  const UndoResult undone = undo(shard, load, dry_run);
  const ResultRows result(fcinfo);
  result.add({bigint_value(undone.keys_changed), kNull, kNull});
  for (const auto [later, kind] : undone.repeats.echoes())
    result.add({bigint_value(0), bigint_value(later), bigint_value(static_cast<int64>(kind))});
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_trim_journal) {
  Arguments arguments(fcinfo);
  const Oid relation = history_or_self(arguments.oid("relation"));
  const TimestampTz before = arguments.time("before");
  require_owner(relation);
  require_writable_transaction("zipper_trim_journal");
  // Keeps out whatever else rewrites the journal, but no plain write.
  const Table& table = require_table(relation, ShareUpdateExclusiveLock);
  require_journal(table);
  ResultRows(fcinfo).add(
      {bigint_value((is_distributed(table) ? trim_journal_distributed : trim_journal)(table, before))});
  PG_RETURN_VOID();
}
