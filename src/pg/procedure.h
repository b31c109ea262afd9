// For a procedure that commits its work in parts, so that it holds no lock for long.
#pragma once

#include "pg/memory.h"

namespace zipper {

// Refuses (25001) a call that cannot commit. What is allocated from here on lasts until end_procedure().
void begin_procedure(FunctionCallInfo call, const char* name);
void end_procedure();

// Runs `work` at READ COMMITTED, commits it, and frees what it has allocated.
void in_own_transaction(Callback<> work);

// Makes the batches of two calls on one table wait for each other. Nobody else waits for this lock.
inline void take_turn_on(Oid relation) { LockDatabaseObject(RelationRelationId, relation, 1, ExclusiveLock); }

// Runs `work`, which takes locks that block writers. Writers also queue up behind a request that waits, so this gives
// up each wait after a moment, and starts again when they have had their turn.
void without_queueing_writers(Callback<> work);

}  // namespace zipper
