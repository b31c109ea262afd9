#include "write/restored_row.h"

#include "catalog/restoring.h"
#include "write/executor_row.h"

namespace zipper {

bool is_restored_row(Statement& statement, KeyHistory& history, Row row) {
  const Table& table = statement.table();
  if (row.nulls[table.start_column] || !may_be_restore(table.oid)) return false;
  const Period period = table.period(row);
  if (!statement.evidence().is_restored_or_empty_after(period.start)) return false;
  const StoredVersion* other = period.is_open() ? find_overlap(history, period) : nullptr;
  // A restored current version takes the place of the one that the restored row of its followed table has made.
  return other == nullptr ||
         (OidIsValid(table.follows) && other->period.is_open() && other->period.start >= period.start);
}

}  // namespace zipper
