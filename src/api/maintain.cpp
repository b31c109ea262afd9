// zipper_maintain.
#include "amend/retention.h"
#include "catalog/citus.h"
#include "catalog/rights.h"
#include "citus/coordinator.h"
#include "pg/procedure.h"
#include "read/tables.h"

using namespace zipper;

namespace {

// Citus runs one statement on the shards, which cannot commit in parts.
int maintain(Oid relation) {
  bool is_done = false;
  in_own_transaction([&] {
    const Table* table = find_table(relation, AccessShareLock);
    is_done = table == nullptr || is_distributed(*table);
    const std::optional<Time> before = table != nullptr && is_done ? end_of_retention(*table) : std::nullopt;
    if (before) prune_distributed(lock_for_bulk(relation, "zipper_maintain", false), *before, false);
  });
  return is_done ? 0 : prune_in_batches(relation);
}

}  // namespace

// A table that fails, as one whose versions a foreign key holds, must not keep the others from being pruned.
ZIPPER_FUNCTION(zipper_maintain) {
  require_writable_transaction("zipper_maintain");
  begin_procedure(fcinfo, "zipper_maintain");
  Vector<Oid> tables;
  in_own_transaction([&] {
    for_each_table(Access::kAnyRight, [&](const Table& table) {
      if (table.settings.retain != nullptr && compat::owns_relation(table.oid, GetUserId()))
        tables.push_back(table.oid);
    });
  });
  int failure = 0;
  for (const Oid relation : tables) {
    if (const int sqlstate = maintain(relation)) failure = sqlstate;
  }
  if (failure != 0) {
    ereport(ERROR, errcode(failure), errmsg("zipper_maintain could not prune every table"),
            errdetail("The warnings name those that failed. The others are pruned."));
  }
  end_procedure();
  PG_RETURN_VOID();
}
