// Keeping the history of an ordinary table in a tracked one.
#pragma once

#include "follow/columns.h"
#include "follow/options.h"
#include "pg/call.h"

namespace zipper {

// The caller owns the source. Returns the history.
Oid follow(Oid source, const FollowOptions& options);
// The same, but the history is left with an open gap in place of the rows. It blocks writers only at its very end.
Oid follow_without_copy(Oid source, const FollowOptions& options);
// Whether the options ask for what cannot be changed in the source's present history.
bool needs_another_history(const Table& history, const FollowOptions& options);
void unfollow(Oid source);
// For edit_settings(). It adds the audit columns that are missing, under names that the source does not use.
void switch_audit(Link link, Settings& settings, bool audit);
// For a history that has lost its source, so that it does not keep the source's types from being dropped.
void note_unfollowed(Oid history);

// After a change to the source's columns or partitions: brings the history's triggers, columns and rows in line.
void catch_up(Link pair, const ColumnChanges& changes);
// Adds the rows of zipper_repair. Does nothing for a table that is no history.
void mend_differences(const Table& history, bool dry_run, const ResultRows& result);

}  // namespace zipper
