// Lets a followed table's name stand for its history.
#pragma once

#include "pg/postgres.h"

namespace zipper {

// The history, if the relation is a followed table and no partition of one, or the view of a streamed history; or else
// the relation. Takes no lock.
Oid history_or_self(Oid relation);
// Likewise, but also for a partition of a followed table, and InvalidOid for any other relation.
Oid history_above(Oid relation);
// The table that the relation's trigger with this function of zipper's names, or InvalidOid. Takes no lock.
Oid named_by_trigger(Oid relation, const char* function);

}  // namespace zipper
