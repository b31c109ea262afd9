// A crash empties an unlogged table, but not zipper's records of it, which then speak of rows that are gone.
#pragma once

#include "catalog/table.h"

namespace zipper {

bool is_empty(const Table& table);
// Whether that has happened, and nothing has been written since.
bool are_records_void(const Table& table);
// Before a write: removes void records.
void drop_void_records(const Table& table);
// For a table that becomes unlogged.
void set_crash_marker(Oid relation);
// Never on a standby, which cannot read what is unlogged.
bool has_crash_marker(Oid relation);

}  // namespace zipper
