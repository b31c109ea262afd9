// Finds the values that a restore or a revert would lose, because the history does not have them.
#pragma once

#include "restore/pending.h"

namespace zipper {

// Refuses (55000) to take back a change of key in a row with such values.
void refuse_lossy_key_change(const Workspace& workspace, const Pending& pending);
// Refuses (55000) to blank a column that may not have existed at the target's time.
void refuse_blanking_undated(const Workspace& workspace, const Pending& pending);
// Refuses (55000) to delete a row that may only seem new, because an older release erased its past.
void refuse_deleting_erased(const Workspace& workspace, const Pending& pending);
// Names the columns in which the rows that come back do not get their past values.
void warn_of_incomplete_rows(const Pending& pending);

}  // namespace zipper
