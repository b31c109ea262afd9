// Keeps a journal true to its table through a change of the table's columns or partitions. The table is locked.
#pragma once

#include "catalog/table.h"

namespace zipper {

// The value that a new column has in all rows, or nothing if they may differ.
std::optional<NullableDatum> constant_of(const Table& table, int column);
// After columns were added: gives the journal's rows the value that the table's rows got.
void extend_journal(const Table& table);
// Records a partition's rows as a load that inserts them, or that deletes them.
void journal_partition(const Table& table, Oid partition, bool attached);
// For a partition of versions that were all over by `before`, which leaves as they would by a prune.
void journal_pruned_partition(const Table& table, Oid partition, Time before);

}  // namespace zipper
