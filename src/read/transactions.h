// The transactions that followed and streamed histories show. All versions of one transaction start or end at its
// commit time, which no other has, so a transaction is known by that time alone.
#pragma once

#include "catalog/table.h"
#include "pg/call.h"

namespace zipper {

// Whether the table is the history of a followed or a streamed one.
bool is_history(const Table& table);
// False for a history whose times are too coarse to tell transactions apart.
bool keeps_transactions(const Table& history);
// The time until which a prune has cut the history's changes. kDawn if it has cut none up to `to`, as the history began
// after that time or after the prune's.
Time changes_pruned_until(const Table& history, TimestampTz to);

// The rows of zipper_transactions, from the histories that the caller may read.
void list_transactions(TimestampTz from, TimestampTz to, const ResultRows& result);
// The rows of zipper_transaction, from all those histories or from one.
void list_transaction(TimestampTz at, const ResultRows& result);
void list_transaction(const Table& history, TimestampTz at, const ResultRows& result);

}  // namespace zipper
