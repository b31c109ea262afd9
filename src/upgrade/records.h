// Converts the records of releases 0.1.0 and 0.2.0.
//
// Their text means nothing without the table's settings, and a restore brings records and settings in any order. So an
// old record is first *held*, as a record of its own kind, and whichever of the two comes last converts it.
#pragma once

#include "catalog/table.h"

namespace zipper {

// nullptr for a relation without settings, or with some that do not fit it. Its old records are held until
// zipper_track.
const Table* settled_table(Oid relation);

// `record` is the jsonb of a row of zipper_internal's table `kind`.
void hold_old_record(Oid relation, const char* kind, Datum record);

// After a statement that has held some: converts those of the tables that have their settings.
void convert_restored_records();

// After a restore has made a table's settings, and before it takes any lock that keeps readers out.
void await_restored_records();

// For a table whose settings have just come, or been mended.
void convert_held_records(const Table& table);

// Converts rows that are still in old tables, without holding them. `query` gives the SQL that selects one kind's rows,
// or nullptr if there are none.
void convert_stored_records(Oid relation, Callback<const char*, const char*&> query);

}  // namespace zipper
