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
  // If so, it may have taken over another's name, and then has values from before `since`.
  bool was_renamed;
};

// Newest first, beginning with the column itself. Empty if the history lacks that.
Vector<ColumnForm> column_forms(const Table& history, const char* column);

inline constexpr TimestampTz kAtCommit = DT_NOEND;

// Stored as a list of identifiers, in this order. The forms of one column share a line, and are listed oldest first.
struct ColumnTime {
  const char* column;
  int line;
  TimestampTz since;
  bool keeps_meaning = true;  // that of the form before
  Names former_names{};

  bool is(const char* name) const { return strcmp(column, name) == 0; }
};
using ColumnTimes = Vector<ColumnTime>;

ColumnTimes read_column_times(const Settings& settings);
void store_column_times(Settings& settings, const ColumnTimes& entries);
// Adds one if there is none.
ColumnTime& column_time_of(ColumnTimes& entries, const char* column);

// The form's first time in the history's calendar, as an SQL constant.
const char* since_sql(const Table& history, const ColumnForm& form);

}  // namespace zipper
