// What a part of the running transaction changes in followed tables, through triggers and cascades too.
#pragma once

#include "catalog/stamp.h"
#include "pg/call.h"
#include "restore/workspace.h"

namespace zipper {

// A time that is earlier than all versions of this transaction.
inline Time before_own_writes(const Table& history) { return history.calendar.time_of(provisional_time()) + -1; }

// Runs `write`, and adds its changes to `result` as zipper_transaction would list them.
void list_own_changes(Workspace& workspace, const ResultRows& result, Callback<> write);

}  // namespace zipper
