// What a tracked table has beside its triggers and its index:
//
// - the two things that load the library while a write is planned, on the table and each partition (loaders.h);
// - settings that tell whether it has scheduled versions, and whether it is unlogged;
// - a mark among its records, by which their loss is noticed.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Whether it is a distributed table, or a shard of one.
bool is_citus_part(Oid relation);
// nullptr for one whose settings do not fit it, which is reported to whoever uses it.
const Table* sound_table(Oid relation);
bool has_scheduled_versions(const Table& table);
// Gives the table all that, and stores its settings.
void store_in_format(Oid relation, Settings settings);
// Likewise for a caller that has asked has_scheduled_versions() already.
void store_in_format(const Table& table, bool scheduled);
// After a change to the table or its partitions: puts right what depends on them.
void keep_format(const Table& changed, bool has_new_rows);
// For a table whose settings a restore has just made. Its rows and records may be yet to come.
void take_restored(const Table& table);

}  // namespace zipper
