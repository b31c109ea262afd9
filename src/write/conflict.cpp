#include "write/conflict.h"

#include "catalog/rights.h"

namespace zipper {
namespace {

bool is_seen_by(Snapshot snapshot, StoredVersion version) {
  TupleTableSlot* slot = version.leaf->read_slot();
  const bool seen = table_tuple_fetch_row_version(version.leaf->relation(), &version.tid, snapshot, slot);
  ExecClearTuple(slot);
  return seen;
}

[[noreturn]] void refuse_taken_key(Statement& statement, const StoredVersion& current) {
  const Table& table = statement.table();
  if (!current.is_own() && !is_seen_by(statement.caller().estate->es_snapshot, current)) {
    ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
            errmsg("could not serialize access due to a concurrent INSERT of the same key"),
            errhint("Retry the transaction."));
  }
  ereport(ERROR, errcode(ERRCODE_UNIQUE_VIOLATION),
          errmsg("MERGE would insert a key that tracked table \"%s\" already has", table.name),
          may_read(table.oid) ? errdetail("Key %s has a current version.", table.key.describe(current.row)) : 0,
          errhint("Join on the key alone, and give each key once."));
}

// A dated row conflicts in an index on the key and the start only with a version that starts then.
const StoredVersion* find_rival(Statement& statement, KeyHistory& history, Row row) {
  const Table& table = statement.table();
  if (!statement.caller().conflicts_on_start || row.nulls[table.start_column]) return history.current();
  const Time start = table.period(row).start;
  const StoredVersion* version = history.version_at(start);
  return version != nullptr && version->period.start == start ? version : nullptr;
}

}  // namespace

std::optional<ExecutorRow> meet_conflict(Statement& statement, const Leaf& leaf, KeyHistory& history, Row row) {
  const Table& table = statement.table();
  const Caller& caller = statement.caller();
  if (caller.on_conflict == ONCONFLICT_NONE && caller.operation != CMD_MERGE) return std::nullopt;
  const StoredVersion* rival = find_rival(statement, history, row);
  if (rival == nullptr) return std::nullopt;
  if (caller.operation == CMD_MERGE) refuse_taken_key(statement, *rival);
  if (rival->leaf != &leaf) {
    if (caller.on_conflict == ONCONFLICT_NOTHING) return ExecutorRow{};
    ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
            errmsg("ON CONFLICT DO UPDATE cannot reach a version of table \"%s\" whose end is scheduled", table.name),
            errhint("Use UPDATE, or a plain INSERT."));
  }
  // With the version's own start, SET start_date = excluded.start_date changes nothing, as a mapper expects.
  table.set_period(row,
                   {row.nulls[table.start_column] ? rival->period.start : table.period(row).start, rival->period.end});
  return ExecutorRow{row, {.must_conflict = true}};
}

}  // namespace zipper
