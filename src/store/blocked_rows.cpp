#include "store/blocked_rows.h"

#include "pg/compat_checks.h"

extern "C" {
#include <catalog/catalog.h>
}

namespace zipper {
namespace {

// No entry with a version's id, or with the whole key, can pass from one key to another.
bool is_contested(const Table& table, Relation heap, const IndexInfo& index) {
  std::size_t key_columns = 0;
  for (const AttrNumber attribute : std::span(&index.ii_IndexAttrNumbers[0], index.ii_NumIndexKeyAttrs)) {
    if (attribute <= 0) continue;
    const ColumnKind kind = table.find_column(NameStr(TupleDescAttr(heap->rd_att, attribute - 1)->attname))->kind;
    if (kind == ColumnKind::kSurrogate) return false;
    if (kind == ColumnKind::kKey) ++key_columns;
  }
  return key_columns < table.key.columns().size();
}

bool only_shrinks(const Table& table, const StoredVersion& old, Row row) {
  const Period period = table.period(row);
  return period.intersection(old.period) == period && std::ranges::all_of(table.columns, [&](const Column& column) {
           return !column.is_data() || column.identical(old.row, row);
         });
}

}  // namespace

const BlockedRows::Indexes& BlockedRows::indexes_of(const Leaf& leaf) {
  const Indexes* found = std::ranges::find(indexes_, &leaf, &Indexes::leaf);
  if (found != indexes_.end()) return *found;
  in_context(context_, [&] {
    Indexes indexes{&leaf, {}, {}};
    const ResultRelInfo& result = *leaf.result();
    for (int place = 0; place < result.ri_NumIndices; ++place) {
      Relation index = result.ri_IndexRelationDescs[place];
      IndexInfo* info = result.ri_IndexRelationInfo[place];
      if ((!info->ii_Unique && info->ii_ExclusionOps == nullptr) || !info->ii_ReadyForInserts ||
          !index->rd_index->indimmediate || !is_contested(store_.table(), leaf.relation(), *info)) {
        continue;
      }
      if (info->ii_ExclusionOps == nullptr && info->ii_UniqueOps == nullptr) BuildSpeculativeIndexInfo(index, info);
      indexes.contested.push_back(info);
      indexes.ids.push_back(RelationGetRelid(index));
    }
    indexes_.push_back(indexes);
  });
  return indexes_.back();
}

bool BlockedRows::is_blocked(Leaf& leaf, TupleTableSlot* slot, const StoredVersion* old) {
  if (!RelationIsLogicallyLogged(leaf.relation())) return false;
  const Indexes& indexes = indexes_of(leaf);
  if (indexes.ids.empty() || (old != nullptr && only_shrinks(store_.table(), *old, leaf.read(slot)))) return false;
  for (std::size_t place = 0; place < indexes.ids.size(); ++place) {
    std::optional<ItemPointerData> other = in_context(store_.estate()->es_query_cxt, [&] {
      return compat::find_conflict(leaf.result(), slot, store_.estate(), indexes.ids[place]);
    });
    if (!other) continue;
    // Only the first conflict is told. Under an exclusion constraint, there may be others behind the old row.
    ItemPointerData own = old != nullptr && old->leaf == &leaf ? old->tid : ItemPointerData{};
    if (!ItemPointerIsValid(&own) || !ItemPointerEquals(&own, &*other) ||
        indexes.contested[place]->ii_ExclusionOps != nullptr) {
      return true;
    }
  }
  return false;
}

void BlockedRows::add(Row row, const StoredVersion* old) {
  TupleDesc descriptor = store_.table().descriptor;
  in_context(context_, [&] {
    if (rows_ == nullptr) rows_ = tuplestore_begin_heap(false, false, work_mem);
    entries_.push_back(old != nullptr ? Entry{old->leaf, old->tid, false} : Entry{});
  });
  tuplestore_putvalues(rows_, descriptor, row.values, row.nulls);
  if (old != nullptr) tuplestore_putvalues(rows_, descriptor, old->row.values, old->row.nulls);
}

// A key's edits come together, so the entry is among the last.
void BlockedRows::withdraw(const StoredVersion& old) {
  ItemPointerData tid = old.tid;
  for (std::size_t place = entries_.size(); place-- > 0;) {
    Entry& entry = entries_[place];
    if (entry.leaf != old.leaf || !ItemPointerEquals(&entry.tid, &tid)) continue;
    entry.is_withdrawn = true;
    return;
  }
  elog(ERROR, "no row waits in place of this version");
}

void BlockedRows::release(Callback<Row, const StoredVersion*> write) {
  if (rows_ == nullptr) return;
  const Table& table = store_.table();
  TupleTableSlot* slot = MakeSingleTupleTableSlot(table.descriptor, &TTSOpsMinimalTuple);
  const auto next_row = [&] {
    tuplestore_gettupleslot(rows_, true, false, slot);
    const Row row = table.clone(row_of(slot));
    ExecClearTuple(slot);
    return row;
  };
  MemoryContext scratch = make_context();
  for (const Entry& entry : entries_) {
    in_scratch(scratch, [&] {
      const Row row = next_row();
      const Row old_row = entry.leaf != nullptr ? next_row() : Row{};
      const StoredVersion old{old_row, old_row ? table.period(old_row) : Period{}, entry.leaf, entry.tid};
      if (!entry.is_withdrawn) write(row, old_row ? &old : nullptr);
    });
  }
  MemoryContextDelete(scratch);
  ExecDropSingleTupleTableSlot(slot);
  tuplestore_end(std::exchange(rows_, nullptr));
  entries_.clear();
}

}  // namespace zipper
