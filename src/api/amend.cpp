// zipper_rollback, zipper_retract, zipper_prune, zipper_erase, zipper_check and zipper_repair.
#include "amend/amend.h"

#include "amend/repair.h"
#include "catalog/rights.h"
#include "pg/call.h"
#include "shard/parent.h"
#include "write/statement.h"

using namespace zipper;

namespace {

const Table& lock_as_owner(Oid relation, const char* function, bool dry_run) {
  require_owner(relation);
  const Table& table = lock_for_bulk(relation, function, dry_run);
  Statement::require_none(table, function);
  return table;
}

class ProblemRows {
 public:
  ProblemRows(FunctionCallInfo call, const Table& table)
      : rows_(call), key_(table.key.columns()), descriptor_(CreateTemplateTupleDesc(static_cast<int>(key_.size()))) {
    AttrNumber position = 0;
    for (const KeyColumn& column : key_)
      TupleDescInitEntry(descriptor_, ++position, column.name, column.base_type, -1, 0);
    BlessTupleDesc(descriptor_);
  }

  void operator()(const Problem& problem) const {
    const Row key = make_row(descriptor_->natts);
    for (int position = 0; position < descriptor_->natts; ++position)
      key.set(position, problem.row.get(key_[position].index));
    const Datum json =
        DirectFunctionCall1(row_to_json, HeapTupleGetDatum(heap_form_tuple(descriptor_, key.values, key.nulls)));
    rows_.add({text_value(problem.name),
               not_null(DirectFunctionCall1(jsonb_in, CStringGetDatum(TextDatumGetCString(json)))),
               text_value(problem.detail)});
  }

 private:
  ResultRows rows_;
  std::span<const KeyColumn> key_;
  TupleDesc descriptor_;
};

}  // namespace

ZIPPER_FUNCTION(zipper_rollback) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const TimestampTz to_date = arguments.time("to_date");
  const bool dry_run = arguments.boolean("dry_run");
  const bool force = arguments.boolean("force");
  const Table& table = lock_as_owner(relation, "zipper_rollback", dry_run);
  require_not_following(table);
  const auto run = table.settings.sharded ? roll_back_on_shards : roll_back;
  const RollbackCounts counts = run(table, table.calendar.from_argument(to_date), dry_run, force);
  ResultRows(fcinfo).add({bigint_value(counts.removed), bigint_value(counts.reopened)});
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_retract) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const TimestampTz at = arguments.time("at");
  const bool dry_run = arguments.boolean("dry_run");
  const Table& table = lock_as_owner(relation, "zipper_retract", dry_run);
  require_not_following(table);
  const auto run = table.settings.sharded ? retract_on_shards : retract;
  ResultRows(fcinfo).add({bigint_value(run(table, table.calendar.from_argument(at), dry_run))});
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_prune) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const TimestampTz before = arguments.time("before");
  const bool dry_run = arguments.boolean("dry_run");
  const Table& table = lock_as_owner(relation, "zipper_prune", dry_run);
  const auto run = table.settings.sharded ? prune_on_shards : prune;
  ResultRows(fcinfo).add({bigint_value(run(table, table.calendar.from_argument(before), dry_run))});
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_erase) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const Datum key = arguments.required("key");
  const bool dry_run = arguments.boolean("dry_run");
  const Table& table = lock_as_owner(relation, "zipper_erase", dry_run);
  const auto run = table.settings.sharded ? erase_on_shards : erase;
  ResultRows(fcinfo).add({bigint_value(run(table, key, dry_run))});
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_check) {
  const Table& table = require_table(Arguments(fcinfo).oid("relation"), AccessShareLock);
  require_rights(table.oid, ACL_SELECT);
  require_all_rows(table.oid);
  if (table.settings.sharded) {
    check_shards(table, ResultRows(fcinfo));
  } else {
    check(table, GetActiveSnapshot(), ProblemRows(fcinfo, table));
  }
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_repair) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const bool dry_run = arguments.boolean("dry_run");
  const Table& table = lock_as_owner(relation, "zipper_repair", dry_run);
  require_not_following(table);
  if (table.settings.sharded) refuse_on_parent(relation, "zipper_repair", "Call it on each shard.");
  const ProblemRows rows(fcinfo, table);
  if (dry_run) {
    check(table, GetActiveSnapshot(), rows);
  } else {
    repair(table, rows);
  }
  PG_RETURN_VOID();
}
