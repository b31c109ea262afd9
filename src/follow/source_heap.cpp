#include "follow/source_heap.h"

namespace zipper {
namespace {

bool is_followed(const Table& history, const FormData_pg_attribute& column) {
  return !column.attisdropped && !has_name(history.settings.exclude, NameStr(column.attname));
}

const char* first_without_place(Relation heap, const Table& history) {
  for (int place = 0; place < RelationGetNumberOfAttributes(heap); ++place) {
    const FormData_pg_attribute& column = *TupleDescAttr(RelationGetDescr(heap), place);
    if (is_followed(history, column) && !has_place_for(history, column)) return pstrdup(NameStr(column.attname));
  }
  return nullptr;
}

bool is_own_write(TupleTableSlot* slot) {
  bool is_null = false;
  return TransactionIdIsCurrentTransactionId(
      DatumGetTransactionId(slot_getsysattr(slot, MinTransactionIdAttributeNumber, &is_null)));
}

}  // namespace

bool has_place_for(const Table& history, const FormData_pg_attribute& column) {
  const Column* place = history.find_column(NameStr(column.attname));
  if (place == nullptr || place->kind == ColumnKind::kPeriod || place->kind == ColumnKind::kAudit ||
      place->kind == ColumnKind::kRetired) {
    return false;
  }
  const FormData_pg_attribute& kept = history.attribute(place->index);
  int32 modifier = column.atttypmod;
  const Oid type = getBaseTypeAndTypmod(column.atttypid, &modifier);
  return kept.atttypid == type && (kept.atttypmod == modifier || kept.atttypmod < 0);
}

const char* column_without_place(Oid source, const Table& history) {
  Relation opened = table_open(source, AccessShareLock);
  const char* name = first_without_place(opened, history);
  table_close(opened, NoLock);
  return name;
}

SourceHeap::SourceHeap(Relation heap, const Table& history) : history_(history) {
  if (const char* name = first_without_place(heap, history)) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("history \"%s\" has no place for column \"%s\"", history.name, name),
            errhint("Call zipper_follow again."));
  }
  for (int place = 0; place < RelationGetNumberOfAttributes(heap); ++place) {
    const FormData_pg_attribute& attribute = *TupleDescAttr(RelationGetDescr(heap), place);
    const int column =
        is_followed(history, attribute) ? find_column(history.descriptor, NameStr(attribute.attname)) : kNoColumn;
    columns_.push_back(column);
    if (column != kNoColumn && attribute.attgenerated != '\0' && attribute.attgenerated != ATTRIBUTE_GENERATED_STORED) {
      auto* expression = reinterpret_cast<Expr*>(build_column_default(heap, place + 1));
      virtual_columns_.push_back({column, ExecInitExpr(expression_planner(expression), nullptr)});
    }
  }
  if (!virtual_columns_.empty()) expressions_ = CreateStandaloneExprContext();
}

Row SourceHeap::read(TupleTableSlot* slot) const {
  const Row from = row_of(slot);
  const Row row = make_row(history_.width());
  for (int place = 0; place < std::ssize(columns_); ++place) {
    if (columns_[place] != kNoColumn) row.set(columns_[place], from.get(place));
  }
  for (const auto [column, expression] : virtual_columns_) {
    expressions_->ecxt_scantuple = slot;
    row.values[column] = ExecEvalExpr(expression, expressions_, &row.nulls[column]);
  }
  return row;
}

void for_each_heap(Oid source, Callback<Relation> visit) {
  for (const ListCell& cell : cells(find_all_inheritors(source, AccessShareLock, nullptr))) {
    Relation heap = table_open(cell.oid_value, NoLock);
    if (heap->rd_rel->relkind == RELKIND_RELATION) visit(heap);
    table_close(heap, NoLock);
  }
}

void scan_source(const Table& history, Snapshot snapshot, Callback<Row> visit, bool skips_own_writes) {
  MemoryContext scratch = make_context();
  for_each_heap(history.follows, [&](Relation heap) {
    const SourceHeap reader(heap, history);
    TupleTableSlot* slot = table_slot_create(heap, nullptr);
    TableScanDesc scan = table_beginscan(heap, snapshot, 0, nullptr);
    while (table_scan_getnextslot(scan, ForwardScanDirection, slot)) {
      if (skips_own_writes && is_own_write(slot)) continue;
      in_scratch(scratch, [&] { visit(reader.read(slot)); });
    }
    table_endscan(scan);
    ExecDropSingleTupleTableSlot(slot);
  });
  MemoryContextDelete(scratch);
}

}  // namespace zipper
