// zipper_history and zipper_restore.
#include "read/history.h"

#include "catalog/key_json.h"
#include "catalog/rights.h"
#include "citus/coordinator.h"
#include "follow/link.h"
#include "restore/restore.h"
#include "write/statement.h"

using namespace zipper;

namespace {

// nullptr unless the relation itself is followed.
const Table* history_of(Oid relation) {
  const Table* history = find_history(relation, AccessShareLock);
  return history != nullptr && history->follows == relation ? history : nullptr;
}

// One key needs no more than the row lock that its write takes.
const Table& lock_followed(Oid source, bool has_key, bool dry_run) {
  if (!dry_run) require_writable_transaction("zipper_restore");
  const LOCKMODE for_writing = has_key ? RowExclusiveLock : ShareRowExclusiveLock;
  LockRelationOid(source, dry_run ? AccessShareLock : for_writing);
  find_all_inheritors(source, dry_run ? AccessShareLock : for_writing, nullptr);
  const Table* history = history_of(source);
  if (history == nullptr) return require_table(source, NoLock);
  require_rights(history->oid, ACL_SELECT);
  require_all_rows(source);
  require_all_rows(history->oid);
  return *history;
}

bool is_followed(Oid relation) {
  Relation opened = relation_open(relation, AccessShareLock);
  const bool found = find_trigger(opened, "follow_row") != nullptr;
  relation_close(opened, AccessShareLock);
  return found;
}

}  // namespace

ZIPPER_FUNCTION(zipper_history) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const Datum key = arguments.required("key");
  const Table* history = history_of(relation);
  const Table& table = history != nullptr ? *history : require_table(relation, AccessShareLock);
  list_history(table, parse_key(table, key), ResultRows(fcinfo));
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_restore) {
  Arguments arguments(fcinfo);
  const Oid relation = arguments.oid("relation");
  const TimestampTz at = arguments.time("at");
  const std::optional<Datum> key = arguments.optional();
  const bool dry_run = arguments.boolean("dry_run");
  require_rights(relation, ACL_SELECT | ACL_INSERT | ACL_UPDATE);
  const bool followed = is_followed(relation);
  const Table& table =
      followed ? lock_followed(relation, key.has_value(), dry_run) : lock_for_bulk(relation, "zipper_restore", dry_run);
  if (!followed) require_not_following(table);
  Statement::require_none(table, "zipper_restore");
  const auto restore_tracked = is_distributed(table) ? restore_distributed : restore;
  const Counts counts = (followed ? restore_followed : restore_tracked)(table, table.calendar.from_argument(at),
                                                                        key ? parse_key(table, *key) : Row{}, dry_run);
  ResultRows(fcinfo).add({bigint_value(counts.inserted), bigint_value(counts.updated), bigint_value(counts.deleted)});
  PG_RETURN_VOID();
}
