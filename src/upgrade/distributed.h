// A table that release 0.2.0 distributed over Citus has its evidence in <table>_evidence.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Converts that into records on this server, and drops it. Does nothing for a table that has none.
void take_old_evidence(const Table& table);

// For the update script. Citus updates the workers only after the coordinator's script has ended, so the distributed
// tables get their settings and <table>_records later, but still in the update's transaction.
void convert_distributed_tables_at_commit();

}  // namespace zipper
