// Telling that a session plays back the output of pg_dump, which nothing announces.
#pragma once

#include "pg/memory.h"

namespace zipper {

// Whether the session is the table's owner's, and has the settings that pg_dump's output makes. That alone changes
// no write: see write/restored_row.h.
bool may_be_restore(Oid relation);

// Whether a restore may yet bring rows to a table that has some of its triggers.
//
// pg_restore makes a table's triggers and indexes after its rows. But a partitioned table has no rows of its own, so
// with --jobs its triggers may come first, any of them without the others. The indexes of a partition still wait for
// the partition's rows. So while any rows are to come, some partition has no index.
bool may_await_rows(Oid table);
// Whether the trigger fires for such rows. All of zipper's triggers then let them pass.
bool fills_unfinished_table(const TriggerData& call);

}  // namespace zipper
