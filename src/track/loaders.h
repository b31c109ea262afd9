// Two things in a table's definition that make a connection load the library while it plans its first write there.
// A trigger would load it only once the plan is made.
//
// The planner of an INSERT meets the default of the end column. That of any other statement reads the table's
// statistics objects. Each holds a call of one of zipper's functions, which has a support function.
//
// A followed table's history takes no INSERT, and has a plain default. So a server without zipper can load its dump.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Both add what the table or its partitions lack. A statistics object is also given its table's owner and schema.
void add_loaders(const Table& table);
void add_statistics(const Table& table);
// Runs no query.
bool may_hold_loaders(Relation relation);
// From the relation and its partitions.
void drop_loaders(Oid relation);

}  // namespace zipper
