// zipper's records in a dump: one row of zipper_internal.records for each batch.
#pragma once

#include "pg/call.h"
#include "records/store.h"

namespace zipper {

// The tracked tables that the running pg_dump takes, or all for any other client, as far as the caller may read them
// whole.
Vector<Oid> tables_to_dump();

// Gives the table's rows of zipper_internal.records, as of the statement's snapshot.
void dump_records(Oid relation, const ResultRows& result);
void dump_batch(Oid relation, const Batch& batch, const RecordSet& records, const ResultRows& result);
// The column "filing" of such a row.
Datum filing_of(const Batch& batch);

// False for a table that the dump left out and, with a warning, for one that the caller does not own.
bool may_restore_records(Oid relation);

// Takes the last two columns of such a row.
// Before a batch arrives from another database. Among other things, no id or seq that it names is drawn from now on.
void make_way_for_batch(Oid relation, const Batch& batch, const RecordSet& records);
void restore_batch(Oid relation, Datum filing, const char* records);

// Makes sure that no later load gets this id.
void reserve_load_id(int64 id);

}  // namespace zipper
