// What the shards of a distributed table learn from the *origin*, the node on which the client's transaction runs.
//
// All load ids and all seq numbers come from the coordinator's one sequence, so they mean the same on every shard. Take
// an UPDATE that reaches shards A and B, and then a zipper_correct of a key on B:
//
//   origin                                shard A          shard B
//   draws 7, and sends it ahead           load 7           load 7
//   draws 8, and sends it with the call                    load 8
//   at the commit, draws 9 and 10         7 gets seq 9     7 gets seq 9, and 8 gets seq 10
//
// A transaction that depends on this one commits later, so it draws a higher seq whatever the servers' clocks say.
//
// The values travel as settings. Only a shard heeds them, and one that was told nothing asks the coordinator itself.
#pragma once

#include "catalog/origin_clock.h"
#include "pg/sql.h"

namespace zipper {

struct Table;

inline constexpr const char* kOriginLoad = "zipper.origin_load";

void define_origin_settings();

// On the origin:

// Draws the id of a load that one of zipper's functions is about to run on the table's shards.
int64 begin_shard_load(const Table& table);
// Before a plain write: tells the shards who writes, and which load it belongs to.
void announce_write(const Table& table);
// Before a change of columns, which no load goes on past, and which may be a load itself.
void announce_alteration(const Table& table);
// Whether this transaction has begun a load in the journal of this distributed table.
bool has_shard_loads(Oid relation);
// Runs `work` so that Citus opens a transaction block on each worker, which is what carries the settings.
void in_transaction_block(Callback<> work);

// On any table. For one that is no shard, these two come down to draw_load_id() and true.

int64 new_load_id(const Table& table);
// Whether plain writes may go on joining this load, which is the table's last.
bool is_origins_load(const Table& table, int64 id);

// On a shard:

struct Commit {
  int64 load;
  int64 seq;
  TimestampTz at;
};
// Those that the origin has numbered, by load. Call it while the transaction commits or prepares.
Vector<Commit> origin_commits();
// Numbers one more.
Commit commit_on_coordinator(int64 load);

// The next value of a serial column, from the coordinator's sequence.
Datum draw_serial(const Table& shard, int column);

}  // namespace zipper
