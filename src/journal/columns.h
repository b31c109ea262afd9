// The journal's list of the table's columns: one record with a value for each column that is not in the key. A row in
// the journal that lacks a column was stored before that was added, and has this value there.
#pragma once

#include "records/reader.h"

namespace zipper {

bool has_journal_records(Oid relation);

// Those that the table has and the list lacks. All, for a journal that is yet to start.
Vector<Column> unlisted_columns(const Table& table);

// Adds those, with their values in `row`.
void list_columns(const Table& table, Row row);
// Stores a first list that is read only as long as the table has no other.
void list_provisional_columns(const Table& table);

// Refuses a list that is missing (55000), does not fit the table (XX001), or is newer than the snapshot (40001).
const RecordReader& journal_columns(const Table& table, Snapshot snapshot);

}  // namespace zipper
