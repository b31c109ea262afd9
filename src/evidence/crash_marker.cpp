#include "evidence/crash_marker.h"

#include "catalog/rights.h"
#include "evidence/batch.h"
#include "records/store.h"

namespace zipper {
namespace {

bool has_survived(const Table& table) {
  return !table.settings.unlogged || RecoveryInProgress() || has_crash_marker(table.oid);
}

}  // namespace

bool is_empty(const Table& table) {
  return std::ranges::none_of(
      cells(find_all_inheritors(table.oid, AccessShareLock, nullptr)), [](const ListCell& cell) {
        if (get_rel_relkind(cell.oid_value) != RELKIND_RELATION) return false;
        Relation heap = table_open(cell.oid_value, NoLock);
        TableScanDesc scan = table_beginscan_strat(heap, SnapshotSelf, 0, nullptr, false, false);
        const bool has_row = heap_getnext(scan, ForwardScanDirection) != nullptr;
        table_endscan(scan);
        table_close(heap, NoLock);
        return has_row;
      });
}

// Logged partitions keep their rows.
bool are_records_void(const Table& table) { return !has_survived(table) && is_empty(table); }

void drop_void_records(const Table& table) {
  if (has_survived(table) || may_be_restore(table.oid)) return;
  // Other writers wait for this transaction, and then find it done.
  LockDatabaseObject(RelationRelationId, table.oid, 0, ExclusiveLock);
  if (has_survived(table)) return;
  if (is_empty(table)) {
    forget_records(table.oid);
    set_mark(table.oid, kWholeMark);
  } else {
    // They are true of the partitions that are left. Late writes warn that they are not whole.
    remove_marks(table.oid, kWholeMark);
  }
  set_crash_marker(table.oid);
}

bool has_crash_marker(Oid relation) {
  if (RecoveryInProgress()) return false;
  ScanKeyData key;
  ScanKeyInit(&key, 1, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(relation));
  Relation markers = table_open(internal_relation("crash_markers"), AccessShareLock);
  SysScanDesc scan =
      systable_beginscan(markers, internal_relation("crash_markers_by_table"), true, SnapshotSelf, 1, &key);
  const bool found = systable_getnext(scan) != nullptr;
  systable_endscan(scan);
  table_close(markers, NoLock);
  return found;
}

void set_crash_marker(Oid relation) {
  Sql sql = open_records();
  sql.run(
      "INSERT INTO zipper_internal.crash_markers SELECT $1 WHERE NOT EXISTS (SELECT FROM zipper_internal.crash_markers "
      "WHERE "
      "relation = $1)",
      {oid_parameter(relation)});
  sql.close();
}

}  // namespace zipper
