#include "apply/bulk.h"
#include "catalog/rights.h"
#include "restore/restore.h"
#include "store/row_sorter.h"

namespace zipper {
namespace {

// Overwritten columns have no past, and a sequence must not go back.
Row row_to_write(Bulk& bulk, Row past, Row latest, Time now) {
  const Table& table = bulk.store.table();
  const Row row = table.copy(past);
  copy_values(table.overwritten, latest, row);
  copy_values(table.sequence, latest, row);
  table.set_period(row, {now, kNever});
  const Row offered = bulk.applier.writer().run_before_triggers(row);
  for (const Column& column : table.columns) {
    if (column.is_data()) row.set(column.index, offered.get(column.index));
  }
  return row;
}

void restore_key(Bulk& bulk, Row key, Time at, bool dry_run, Counts& counts) {
  const auto row_in = [](const StoredVersion* version) { return version != nullptr ? version->row : Row{}; };
  KeyHistory history = bulk.history(key);
  const Row past = row_in(history.version_at(at));
  const Row current = row_in(history.current());
  if (past && current) {
    if (same_values(bulk.store.table().compared, past, current)) return;
    ++counts.updated;
  } else if (past) {
    ++counts.inserted;
  } else if (!current) {
    return;
  } else if (++counts.deleted == 1) {
    require_rights(bulk.store.table().oid, ACL_DELETE);
  }
  if (dry_run) return;
  const Time now = history.stamp();
  const Row latest = current ? current : history.versions_from(at, at).back().row;
  const Observation observation{now, past ? history.add_row(row_to_write(bulk, past, latest, now)) : kAbsent, false};
  // Like a plain DELETE it brings no rank, and so cannot lose.
  history.observe(observation);
  bulk.applier.apply(history);
}

}  // namespace

Counts restore(const Table& table, Time at, Row key, bool dry_run) {
  Load load{.action = "restore", .times = std::pair{at, at}};
  Bulk bulk(table, load, dry_run);
  bulk.evidence.require_unpruned(at);
  if (key) {
    restore_key(bulk, key, at, dry_run, load.counts);
  } else {
    RowSorter changed(table, table.key.all(), {}, 0);
    scan_versions(bulk.store, bulk.snapshot, [&](const StoredVersion& version) {
      if (version.period.contains(at) == table.is_current(version.period)) return;
      changed.start_with_key(version.row);
      changed.add();
    });
    changed.for_each_key([&](Row each) { restore_key(bulk, each, at, dry_run, load.counts); });
    changed.close();
  }
  if (!dry_run) record_load(table, load);
  bulk.close();
  return load.counts;
}

}  // namespace zipper
