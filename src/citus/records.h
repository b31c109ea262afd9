// Moves a table's records between the coordinator and the shards of <table>_records.
//
// A record that has the distribution column belongs to that value's shard. Any other, such as the time of a snapshot,
// is *common*: each shard has a copy. The coordinator keeps the list of loads, with the counts of all shards.
#pragma once

#include "records/store.h"

namespace zipper {

// For a table that Citus has distributed: makes <table>_records if it is missing, and moves to the shards what the
// coordinator has. Call it as the table's owner.
void spread_records(const Table& table);
// Whether the coordinator has any such records, as after a restore of them.
bool has_unspread_records(const Table& table);
// On a shard: takes lines of COPY's text format from spread_records().
void take_records(const char* lines);

// Visits what <table>_records holds, as the batches of one table. Does nothing if there is no such table.
void read_spread_records(Oid relation, Callback<const Batch&, const RecordSet&> visit);
// For a table that is no longer distributed: stores those batches, and drops <table>_records.
void gather_records(const Table& table);

// Files the coordinator's records under the table that Citus is about to put in this one's place.
void pass_records_on(Oid relation, Oid successor);

}  // namespace zipper
