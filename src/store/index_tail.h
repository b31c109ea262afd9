// Spares rows that come in key order, as those of a first load do, a search of the index and a WAL record each.
//
// Say the last leaf ends with key 700 and has room for 300 entries, and rows 701 to 1700 come. Those up to 1000 are
// added to the page under one generic WAL record. Row 1001 is left to the B-tree, which splits the page, and the next
// ones go on the new last leaf. This saves about 30% of the CPU time of a first load without a journal.
#pragma once

#include "catalog/key.h"

namespace zipper {

// Indexes rows that are in the heap already, mostly by calling `index_one`. If the table's only index is a plain
// B-tree, it puts those that sort after all its entries on the last page itself.
void index_rows(const ResultRelInfo& target, std::span<TupleTableSlot* const> rows,
                Callback<TupleTableSlot*> index_one);

// Both go by the order of `index`, which begins with the key. The second is positive only if the index has no entry of
// that key or a later one, and may be negative even so.
int compare_keys(Relation index, const Key& key, Row left, Row right);
int compare_with_last_key(Relation index, const Key& key, Row row);

}  // namespace zipper
