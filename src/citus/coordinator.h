// What zipper's functions do on a distributed table. The caller has checked the rights on it and locked it, as for any
// table. Each shard checks the same role's rights again.
#pragma once

#include "amend/amend.h"
#include "amend/one_key.h"
#include "journal/reading.h"
#include "pg/call.h"
#include "read/counts.h"
#include "records/ledger.h"
#include "track/options.h"
#include "undo/undo.h"

namespace zipper {

// Whether the table's rows are on shards, so that the functions below take the place of the local ones. Refuses (0A000)
// such a table on a worker. One that has come back from Citus, as in a dump, gets its records back here.
bool is_distributed(const Table& table);
// Runs one of the two by that, for a function that only reads.
void read_records(const Table& table, Callback<> on_shards, Callback<> here);

// `column` and `colocate_with` may be nullptr.
void distribute(Oid relation, const char* column, const char* colocate_with);
void track_distributed(Oid relation, const TrackOptions& options);
// Also for a table that has come back from Citus, and still has a <table>_records.
void untrack_distributed(Oid relation);
// Makes such a table an ordinary tracked one again. Does nothing to any other relation.
void end_distribution(Oid relation);
// When a plain write begins on a table with the setting `distributed`. Refuses (0A000) a shard without its records.
void prepare_distributed_write(const Table& table);
// The shard's side of track_distributed(), once it has its new settings. Tells whether it has scheduled versions.
bool retrack_shard(const Table& shard, const Names& old_sequence, bool had_journal);
// After an ALTER TABLE: tells the shards which columns are serial, as Citus keeps those defaults from them.
void keep_serials(const Table& table);

RollbackCounts roll_back_distributed(const Table& table, Time to, bool dry_run, bool force);
int64 retract_distributed(const Table& table, Time at, bool dry_run);
int64 retract_key_distributed(const Table& table, Row key, Time at, bool dry_run);
// With the arguments of zipper_correct.
Corrected correct_distributed(const Table& table, Row key, std::optional<Datum> changes, TimestampTz from,
                              std::optional<TimestampTz> to, bool dry_run);
int64 compact_distributed(const Table& table, bool dry_run);
int64 prune_distributed(const Table& table, Time before, bool dry_run);
int64 erase_distributed(const Table& table, Datum key_as_jsonb, bool dry_run, bool tell_feed);
Counts restore_distributed(const Table& table, Time at, Row key, const char* columns, bool dry_run);
void repair_distributed(const Table& table, const ResultRows& result);

void check_distributed(const Table& table, const ResultRows& result);
void list_counts_distributed(const Table& table, const Steps& steps, const ResultRows& result);
void list_rejects_distributed(const Table& table, const ResultRows& result);

void list_journal_distributed(const Table& table, const ResultRows& result);
void list_known_distributed(const Table& table, const KnownPoint& point, Callback<Row> visit);
UndoResult undo_distributed(const Table& table, int64 load, bool dry_run);
int64 trim_journal_distributed(const Table& table, TimestampTz before);
// After a prune, which shortens each shard's journal as far as that shard needs: makes them all start at one time.
void align_journals(const Table& table);

}  // namespace zipper
