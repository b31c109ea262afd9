// The goals that take rows back to what they were at their target's time.
#pragma once

#include "restore/target.h"

namespace zipper {

// For the keys in `keys`, or without them for all. With `columns`, rows only get those values, and none comes or goes.
void aim_at_past(Workspace& workspace, Target& target, const KeptRows* keys, const Names* columns);

// For the rows that were written from `since` on, and have their past values already. It locks them.
void keep_restored_rows(Workspace& workspace, Target& target, TimestampTz since);

// For tables of which only some keys have goals, once those are locked. The rows that triggers insert from now on are
// to go again: the past has its own, such as the settings that each new account is given.
void aim_against_new_rows(Workspace& workspace, std::span<Target> targets);

// Warns if the condition holds for a goal g, in which the retyped column cannot get its past value.
void warn_of_misfits(const Workspace& workspace, const Target& target, const PastColumn& column, const char* condition);

// A condition that the key of the row with this alias did not lose its state of the time $1 to an erase.
const char* is_unerased_sql(Workspace& workspace, const Target& target, const char* alias);

}  // namespace zipper
