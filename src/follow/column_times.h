// From when each column of a followed table exists. A history's settings hold this, so a dump takes it along.
//
//   ALTER TABLE t ADD price numeric                   at 10      price_old: from 10 until 20
//   ALTER TABLE t ALTER price TYPE int                at 20      price:     from 20
//
// A column that has no entry is as old as the history, or was added under an older release.
#pragma once

#include "catalog/table.h"

namespace zipper {

// A column of the history that held a column of the source for some time. Only a retype with loss starts a new one.
struct ColumnForm {
  const char* column;
  TimestampTz since;
  TimestampTz until;
  // Whether its values mean what today's do: each retype since was a cast, or only cut values short.
  bool keeps_meaning;
};

// Newest first, beginning with the column itself. Empty if the history lacks that.
Vector<ColumnForm> column_forms(const Table& history, const char* column);
// The name of the form that was in use at that time, or nullptr if the past does not know the column.
const char* column_at(const Table& history, const char* column, TimestampTz at);

// These date a column of the history from this transaction's commit. Call them within as_upkeep().
void note_new_column(Oid history, const char* column);
void note_new_form(Oid history, const char* column, const char* predecessor, bool keeps_meaning);
// Once the history's column is renamed. One that was added to take over another's name counts from now: it may have
// been empty while the other was in use.
void note_renamed_column(Oid history, const char* from, const char* to, bool replaces_namesake);

// For any rename in the history itself.
void rename_in_column_times(Settings& settings, const char* from, const char* to);

}  // namespace zipper
