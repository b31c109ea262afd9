#include "journal/reshaping.h"

#include "journal/columns.h"
#include "journal/forgetting.h"
#include "journal/named_writes.h"
#include "journal/recorder.h"
#include "pg/call.h"
#include "store/reader.h"

namespace zipper {
namespace {

// Whole rows, which last only for the call.
void for_each_row(const Table& table, Callback<const StoredVersion&> visit, const List* leaves) {
  Snapshot snapshot = snapshot_with_own_writes(GetLatestSnapshot());
  Store store(table, AccessShareLock);
  MemoryContext scratch = make_context();
  for (Leaf* leaf : store.all_leaves()) {
    if (!list_member_oid(leaves, RelationGetRelid(leaf->relation()))) continue;
    TableScanDesc scan = table_beginscan(leaf->relation(), snapshot, 0, nullptr);
    TupleTableSlot* slot = leaf->read_slot();
    while (table_scan_getnextslot(scan, ForwardScanDirection, slot)) {
      in_scratch(scratch, [&] { visit(take_version(table, *leaf, slot)); });
    }
    ExecClearTuple(slot);
    table_endscan(scan);
  }
  MemoryContextDelete(scratch);
  store.close();
  UnregisterSnapshot(snapshot);
}

// Records one edit for each row of `relation`, which is the table or one of its partitions.
void journal_rows(const Table& table, Oid relation, Load load, Callback<Row, Recorder&> record) {
  Recorder* journal = nullptr;
  MemoryContext context = CurrentMemoryContext;
  const auto visit = [&](const StoredVersion& version) {
    if (journal == nullptr) journal = in_context(context, [&] { return Recorder::open(table, &load); });
    journal->begin_key(version.row);
    record(version.row, *journal);
  };
  for_each_row(table, visit, find_all_inheritors(relation, ShareLock, nullptr));
  if (journal != nullptr) journal->close();
}

}  // namespace

std::optional<NullableDatum> constant_of(const Table& table, int column) {
  const FormData_pg_attribute& attribute = table.attribute(column);
  if (attribute.attidentity != '\0' || attribute.attgenerated != '\0') return std::nullopt;
  Store store(table, AccessShareLock);
  Relation relation = store.root()->ri_RelationDesc;
  auto* expression = reinterpret_cast<Expr*>(build_column_default(relation, column + 1));
  std::optional<NullableDatum> value;
  if (expression == nullptr || !contain_volatile_functions_after_planning(expression)) {
    // The same command may have changed the default again, so a row is the better witness.
    for (Leaf* leaf : store.all_leaves()) {
      TableScanDesc scan = table_beginscan(leaf->relation(), SnapshotSelf, 0, nullptr);
      if (!value && table_scan_getnextslot(scan, ForwardScanDirection, leaf->read_slot())) {
        value = table.columns[column].clone(take_version(table, *leaf, leaf->read_slot()).row);
      }
      ExecClearTuple(leaf->read_slot());
      table_endscan(scan);
    }
    const Row row = make_row(table.width());
    if (!value) row.set(column, store.default_value(column));
    if (!value) value = table.columns[column].clone(row);
  }
  store.close();
  return value;
}

void extend_journal(const Table& table) {
  const Vector<Column> added = has_journal_records(table.oid) ? unlisted_columns(table) : Vector<Column>();
  if (added.empty()) return;
  // No load goes on past the change.
  end_named_writes(table);
  const Row constants = make_row(table.width());
  Vector<Column> varying;
  for (const Column& column : added) {
    const std::optional<NullableDatum> constant = constant_of(table, column.index);
    if (!constant) varying.push_back(column);
    constants.set(column.index, constant.value_or(kNull));
  }
  list_columns(table, constants);
  if (varying.empty()) return;
  journal_rows(table, table.oid, {"alter"}, [&](Row row, Recorder& journal) {
    const Row before = table.copy(row);
    for (const Column& column : varying) before.set(column.index, kNull);
    journal.edited(before, row, varying);
  });
}

void journal_partition(const Table& table, Oid partition, bool attached) {
  journal_rows(table, partition, {attached ? "attach" : "detach"},
               [&](Row row, Recorder& journal) { journal.edited(attached ? Row{} : row, attached ? row : Row{}); });
}

void journal_pruned_partition(const Table& table, Oid partition, Time before) {
  prune_journal(table, before);
  journal_rows(table, partition, {.action = "prune", .times = std::pair{before, before}},
               [&](Row row, Recorder& journal) { journal.edited(row, {}); });
}

}  // namespace zipper
