// zipper_check and zipper_repair.
#include "amend/repair.h"
#include "catalog/citus.h"
#include "catalog/followed.h"
#include "citus/coordinator.h"
#include "follow/differences.h"
#include "follow/follow.h"
#include "write/exclusive.h"

using namespace zipper;

ZIPPER_FUNCTION(zipper_check) {
  const Table& table = lock_to_read_all(history_or_self(Arguments(fcinfo).oid("relation")));
  const ResultRows result(fcinfo);
  (is_distributed(table) ? check_distributed : list_problems)(table, result);
  list_differences(table, GetActiveSnapshot(), result);
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_repair) {
  Arguments arguments(fcinfo);
  const Oid relation = history_or_self(arguments.oid("relation"));
  const bool dry_run = arguments.boolean("dry_run");
  require_owner(relation);
  // In the order in which TRUNCATE and ALTER TABLE lock the two.
  if (const Link link = link_of_history(relation)) LockRelationOid(link.source, AccessShareLock);
  const Table& table = lock_as_owner(relation, "zipper_repair", dry_run);
  const ResultRows result(fcinfo);
  if (table.settings.stream != nullptr) require_not_following(table);
  if (dry_run) {
    (is_distributed(table) ? check_distributed : list_problems)(table, result);
  } else {
    (is_distributed(table) ? repair_distributed : mend_problems)(table, result);
  }
  mend_differences(table, dry_run, result);
  PG_RETURN_VOID();
}

ZIPPER_FUNCTION(zipper_repair_shard) {
  repair_shard(require_shard(lock_as_owner(Arguments(fcinfo).oid("shard"), "zipper_repair", false)),
               ResultRows(fcinfo));
  PG_RETURN_VOID();
}
