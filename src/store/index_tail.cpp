#include "store/index_tail.h"

#include "pg/compat_bulk.h"

extern "C" {
#include <access/generic_xlog.h>
#include <storage/predicate.h>
}

namespace zipper {
namespace {

// The whole page goes into the WAL.
constexpr std::size_t kFewestRows = 32;
// Far below the B-tree's own limit, which is left to the B-tree.
constexpr std::size_t kLargestEntry = BLCKSZ / 8;

bool is_plain(Relation index, const IndexInfo& info) {
  return index->rd_rel->relam == BTREE_AM_OID && info.ii_ReadyForInserts && info.ii_Expressions == NIL &&
         info.ii_Predicate == NIL && info.ii_ExclusionOps == nullptr &&
         std::all_of(index->rd_indoption, index->rd_indoption + info.ii_NumIndexKeyAttrs,
                     [](int16 options) { return options == 0; });
}

int32 compare_values(Relation index, AttrNumber column, Datum left, Datum right) {
  return DatumGetInt32(FunctionCall2Coll(index_getprocinfo(index, column, BTORDER_PROC),
                                         index->rd_indcollation[column - 1], left, right));
}

// False for equal keys, which so meet the usual check of uniqueness, and where a NULL would decide.
bool precedes(Relation index, IndexTuple left, IndexTuple right) {
  for (AttrNumber column = 1; column <= IndexRelationGetNumberOfKeyAttributes(index); ++column) {
    NullableDatum first{};
    NullableDatum second{};
    first.value = index_getattr(left, column, RelationGetDescr(index), &first.isnull);
    second.value = index_getattr(right, column, RelationGetDescr(index), &second.isnull);
    if (first.isnull || second.isnull) return false;
    const int32 order = compare_values(index, column, first.value, second.value);
    if (order != 0) return order < 0;
  }
  return false;
}

IndexTuple entry_for(Relation index, IndexInfo* info, TupleTableSlot* row) {
  std::array<Datum, INDEX_MAX_KEYS> values{};
  std::array<bool, INDEX_MAX_KEYS> nulls{};
  FormIndexDatum(info, row, nullptr, values.data(), nulls.data());
  IndexTuple entry = index_form_tuple(RelationGetDescr(index), values.data(), nulls.data());
  entry->t_tid = row->tts_tid;
  return entry;
}

// nullptr if the page is empty, or is no longer simply the last leaf.
IndexTuple last_entry(Page page) {
  const BTPageOpaqueData* state = BTPageGetOpaque(page);
  const OffsetNumber last = PageGetMaxOffsetNumber(page);
  if (!P_ISLEAF(state) || !P_RIGHTMOST(state) || P_IGNORE(state) || last == InvalidOffsetNumber) return nullptr;
  return reinterpret_cast<IndexTuple>(PageGetItem(page, PageGetItemId(page, last)));
}

bool add_entry(Page page, IndexTuple entry) {
  const std::size_t size = MAXALIGN(IndexTupleSize(entry));
  return size <= std::min(kLargestEntry, PageGetFreeSpace(page)) &&
         PageAddItem(page, reinterpret_cast<Item>(entry), size, InvalidOffsetNumber, false, false) !=
             InvalidOffsetNumber;
}

// Takes as many of the first entries, which ascend, as fit. The page ends as it would after the B-tree's own inserts.
std::size_t append_to_last_leaf(Relation index, std::span<const IndexTuple> entries) {
  const Buffer buffer = entries.size() >= kFewestRows ? compat::last_leaf(index) : InvalidBuffer;
  if (!BufferIsValid(buffer)) return 0;
  _bt_unlockbuf(index, buffer);
  _bt_lockbuf(index, buffer, BT_WRITE);

  // The change is made to a copy, so an error on the way leaves the page as it was.
  GenericXLogState* change = GenericXLogStart(index);
  Page page = GenericXLogRegisterBuffer(change, buffer, GENERIC_XLOG_FULL_IMAGE);
  std::size_t count = 0;
  if (IndexTuple last = last_entry(page); last != nullptr && precedes(index, last, entries.front())) {
    while (count < entries.size() && add_entry(page, entries[count])) ++count;
  }
  if (count > 0) {
    CheckForSerializableConflictIn(index, nullptr, BufferGetBlockNumber(buffer));
    GenericXLogFinish(change);
  } else {
    GenericXLogAbort(change);
  }
  _bt_relbuf(index, buffer);
  return count;
}

bool lies_at_end(Relation index, IndexTuple entry) {
  const Buffer buffer = compat::last_leaf(index);
  if (!BufferIsValid(buffer)) return true;
  IndexTuple last = last_entry(BufferGetPage(buffer));
  const bool is_after = last != nullptr && precedes(index, last, entry);
  _bt_relbuf(index, buffer);
  return is_after;
}

// Returns the number of rows that it has indexed.
std::size_t index_ascending(Relation index, IndexInfo* info, std::span<TupleTableSlot* const> rows,
                            Callback<TupleTableSlot*> index_one) {
  Vector<IndexTuple> entries;
  for (TupleTableSlot* row : rows) {
    IndexTuple entry = entry_for(index, info, row);
    if (!(entries.empty() ? lies_at_end(index, entry) : precedes(index, entries.back(), entry))) break;
    entries.push_back(entry);
  }
  for (std::size_t done = 0; done < entries.size();) {
    done += append_to_last_leaf(index, std::span<const IndexTuple>(entries).subspan(done));
    // The B-tree splits the full page itself.
    if (done < entries.size()) index_one(rows[done++]);
  }
  return entries.size();
}

}  // namespace

int compare_keys(Relation index, const Key& key, Row left, Row right) {
  AttrNumber place = 0;
  for (const KeyColumn& column : key.columns()) {
    if (const int order = compare_values(index, ++place, left.values[column.index], right.values[column.index]))
      return order;
  }
  return 0;
}

int compare_with_last_key(Relation index, const Key& key, Row row) {
  const Buffer buffer = compat::last_leaf(index);
  if (!BufferIsValid(buffer)) return 1;
  Page page = BufferGetPage(buffer);
  IndexTuple last = last_entry(page);
  int order = 0;
  if (last == nullptr) order = P_ISROOT(BTPageGetOpaque(page)) ? 1 : -1;
  for (AttrNumber place = 1; order == 0 && place <= std::ssize(key.columns()); ++place) {
    NullableDatum stored{};
    stored.value = index_getattr(last, place, RelationGetDescr(index), &stored.isnull);
    order = stored.isnull ? -1 : compare_values(index, place, row.values[key.columns()[place - 1].index], stored.value);
  }
  _bt_relbuf(index, buffer);
  return order;
}

void index_rows(const ResultRelInfo& target, std::span<TupleTableSlot* const> rows,
                Callback<TupleTableSlot*> index_one) {
  Relation index = target.ri_NumIndices == 1 ? target.ri_IndexRelationDescs[0] : nullptr;
  std::size_t done = 0;
  if (rows.size() >= kFewestRows && index != nullptr && is_plain(index, *target.ri_IndexRelationInfo[0])) {
    MemoryContext scratch = make_context();
    in_context(scratch, [&] { done = index_ascending(index, target.ri_IndexRelationInfo[0], rows, index_one); });
    MemoryContextDelete(scratch);
  }
  for (TupleTableSlot* row : rows.subspan(done)) index_one(row);
}

}  // namespace zipper
