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

// The current row, with its past values in these columns.
Row mix(const Table& table, Row past, Row current, std::span<const Column> columns) {
  if (!past || !current) return current;
  const Row row = table.copy(current);
  copy_values(columns, past, row);
  return row;
}

void restore_key(Bulk& bulk, Row key, Time at, std::span<const Column> only, bool dry_run, Counts& counts) {
  const auto row_in = [](const StoredVersion* version) { return version != nullptr ? version->row : Row{}; };
  KeyHistory history = bulk.history(key);
  const Table& table = bulk.store.table();
  const Row then = row_in(history.version_at(at));
  const Row current = row_in(history.current());
  const Row past = only.empty() ? then : mix(table, then, current, only);
  if (past && current) {
    if (same_values(only.empty() ? std::span<const Column>(table.compared) : only, past, current)) return;
    ++counts.updated;
  } else if (past) {
    ++counts.inserted;
  } else if (!current) {
    return;
  } else if (++counts.deleted == 1) {
    require_rights(table.oid, ACL_DELETE);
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

Counts restore(const Table& table, Time at, Row key, const char* columns, bool dry_run) {
  Vector<Column> only;
  if (columns != nullptr) {
    for (const char* name : restorable_columns(table, columns)) only.push_back(*table.find_column(name));
  }
  Load load{.action = "restore", .times = std::pair{at, at}};
  Bulk bulk(table, load, dry_run);
  bulk.evidence.require_unpruned(at);
  if (key) {
    restore_key(bulk, key, at, only, dry_run, load.counts);
  } else {
    RowSorter changed(table, table.key.all(), {}, 0);
    scan_versions(bulk.store, bulk.snapshot, [&](const StoredVersion& version) {
      if (version.period.contains(at) == table.is_current(version.period)) return;
      changed.start_with_key(version.row);
      changed.add();
    });
    changed.for_each_key([&](Row each) { restore_key(bulk, each, at, only, dry_run, load.counts); });
    changed.close();
  }
  if (!dry_run) record_load(table, load);
  bulk.close();
  return load.counts;
}

}  // namespace zipper
