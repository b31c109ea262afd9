// A transaction's changes to followed tables wait here, and reach the histories as it commits, all at one time.
//
// A history that the transaction reads before that is flushed first: its versions are written at a provisional time,
// and moved at the commit. See catalog/stamp.h.
#pragma once

#include "catalog/table.h"
#include "follow/changes.h"

namespace zipper {

void install_queue_callbacks();

struct Queue;

// For the rows of one heap of a followed table. It may be kept until the transaction ends.
class RowQueue {
 public:
  RowQueue(Relation heap, const Table& history);
  void add(Change::Kind kind, ItemPointerData tid) const;

 private:
  Queue* queue_;
  int32 heap_;
  bool is_signed_;
};

// As if the row had been inserted. The caller has locked it.
void queue_row(Relation heap, const ItemPointerData& tid);
// For a change that names no row.
void queue_change(const Table& history, Change::Kind kind);

// Runs as the transaction commits or prepares, once its versions are written. A savepoint that rolls back forgets it.
using CommitAction = void (*)(Oid history, TimestampTz time, Datum argument);
void at_commit(Oid history, CommitAction action, Datum argument);

// These do nothing for a table that has nothing queued.
void flush_history(Oid history);
void flush_histories();
// Flushes as much as the snapshot shows, and so that it shows the versions too. `relation` may be a partition of a
// history; InvalidOid stands for all.
void flush_for_snapshot(Oid relation, Snapshot snapshot);
bool has_queued_changes();
// Whether the histories are being written for the commit, so that only their triggers can run a query.
bool is_writing_for_commit();

}  // namespace zipper
