// Brings the tables of older releases into today's format.
//
//   format 1, release 0.1.0   lacks all that track/format.h lists, and has old records
//   format 2, release 0.2.0   has old records; see upgrade/records.h
#pragma once

#include "catalog/table.h"

namespace zipper {

// The table's settings in today's format. If they add a journal, the caller must start it.
Settings converted_settings(const Table& table);

// For the update script, which has renamed each table of records to old_<name>.
void convert_all_tables();

// For a table whose settings a restore has just made, in any format. Its rows and records may be yet to come.
void convert_restored_table(Oid relation);

}  // namespace zipper
