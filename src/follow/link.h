// How a followed table and its history know each other: each has a constraint trigger FROM the other, which a dump
// keeps and a DROP of either takes along.
#pragma once

#include "catalog/table.h"

namespace zipper {

// The history of the relation, which may be a partition of the followed table; nullptr if there is none.
const Table* find_history(Relation relation, LOCKMODE lock);
const Table* find_history(Oid relation, LOCKMODE lock);

// Adds the triggers that are missing.
void link(Oid source, Oid history);
void unlink(Oid source, Oid history);
// For what was until now a partition of a followed table.
void unlink_detached(Oid partition);

}  // namespace zipper
