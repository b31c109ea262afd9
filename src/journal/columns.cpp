#include "journal/columns.h"

#include "journal/loads.h"
#include "records/store.h"
#include "store/reader.h"

namespace zipper {
namespace {

BatchScan scan_list(Oid relation) { return BatchScan::in_order(relation, RecordKind::kColumns); }

RecordSet& read_list(Oid relation) {
  const std::optional<Batch> batch = scan_list(relation).first();
  RecordSet& list = batch ? read_batch(*batch) : *make<RecordSet>();
  if (list.size() == 0) list.add_records();
  return list;
}

Vector<Column> columns_missing_from(const Table& table, const RecordSet& list) {
  auto* listed = make_array<bool>(table.width());
  RecordReader(table, list).read_values(0, make_row(table.width()), [&](const Column& column, bool /*is_lost*/) {
    listed[column.index] = true;
  });
  Vector<Column> missing;
  for (const Column& column : table.columns) {
    if (!listed[column.index] && column.kind != ColumnKind::kDropped && column.kind != ColumnKind::kKey)
      missing.push_back(column);
  }
  return missing;
}

// Lists are read in the order of their `place`, and only the first counts.
void store_list(const Table& table, Row row, int64 place) {
  RecordSet& list = read_list(table.oid);
  for (const Column& column : columns_missing_from(table, list)) {
    list.add_series(label_of(table, column), stored_type(table.attribute(column.index).atttypid))
        .set(0, row.get(column.index));
  }
  remove_batches(table.oid, RecordKind::kColumns);
  insert_batch(table.oid, {.kind = RecordKind::kColumns, .last = place}, list);
}

}  // namespace

bool has_journal_records(Oid relation) { return scan_list(relation).first().has_value(); }

Vector<Column> unlisted_columns(const Table& table) { return columns_missing_from(table, read_list(table.oid)); }

void list_columns(const Table& table, Row row) { store_list(table, row, 0); }

void list_provisional_columns(const Table& table) { store_list(table, make_row(table.width()), 1); }

const RecordReader& journal_columns(const Table& table, Snapshot snapshot) {
  BatchScan scan = scan_list(table.oid);
  if (scan.next() == nullptr) refuse_lost_journal(table);
  if (!scan.is_visible(snapshot)) fail_to_serialize();
  const RecordSet& list = scan.records();
  scan.close();
  if (list.size() == 0 || !columns_missing_from(table, list).empty()) refuse_damaged_journal(table);
  return *make<RecordReader>(table, list);
}

}  // namespace zipper
