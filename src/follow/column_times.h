// Keeps the times of a history's columns up to date as its source changes.
#pragma once

#include "catalog/column_forms.h"

namespace zipper {

// These date a column of the history from this transaction's commit. Call them within as_upkeep().
void note_new_column(Oid history, const char* column);
void note_new_form(Oid history, const char* column, const char* predecessor, bool keeps_meaning);
// Once the history's column is renamed. One that was added to take over another's name counts from now: it may have
// been empty while the other was in use.
void note_renamed_column(Oid history, const char* from, const char* to, bool replaces_namesake);

// For any rename in the history itself.
void rename_in_column_times(Settings& settings, const char* from, const char* to);

}  // namespace zipper
