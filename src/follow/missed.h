// Notices when writes to a followed table go unrecorded, and keeps the history's list of gaps true.
#pragma once

#include "follow/link.h"

namespace zipper {

// Whether any of zipper's triggers on the table or its partitions does not fire in an ordinary session.
bool has_triggers_off(Oid relation);

// Gives the source the triggers that fire in place of the others under session_replication_role = replica.
void watch_replica_writes(Oid source);
// What those triggers call.
void note_replica_write(Relation heap);

// After ALTER TABLE has enabled or disabled triggers of the relation, which is part of the source or of the history.
void after_trigger_switch(Link link, Oid relation, bool enables);

// For a history that this transaction has brought in line with its source: its open gap ends at the commit, unless
// triggers are still off.
void end_gap_at_commit(Link link);
// For a table that is about to become a history: opens the gap of the time before, where that is not open yet.
void note_time_unfollowed(const Table& history);

inline constexpr const char* kUnfollowedReason = "the table was not followed";
inline constexpr const char* kCopyingReason = "its rows were being copied";

// Whether a gap is open that no copy in batches is about to end.
bool has_missed_writes(Oid history);

}  // namespace zipper
