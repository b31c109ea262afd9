// zipper_rejects.
#include "rejects/rejects.h"

#include "catalog/followed.h"
#include "catalog/rights.h"
#include "citus/coordinator.h"

using namespace zipper;

ZIPPER_FUNCTION(zipper_rejects) {
  const Table& table = lock_to_read_all(history_or_self(Arguments(fcinfo).oid("relation")));
  const ResultRows result(fcinfo);
  read_records(
      table, [&] { list_rejects_distributed(table, result); }, [&] { list_rejects(table, result); });
  PG_RETURN_VOID();
}
