// Starting and ending a table's journal.
#pragma once

#include "catalog/table.h"

namespace zipper {

// False for the history of a followed table, and for a table that is temporary or unlogged or has such a partition.
bool has_journal_by_default(Oid relation);
// After a change that bears on that: starts or ends the journal, unless the user has chosen.
void keep_default_journal(const Table& table);

// Starts the journal of a table whose settings say that it has one.
void start_journal(const Table& table);
// Likewise during a restore, which may yet bring the journal's own records. Those then take precedence.
void start_provisional_journal(const Table& table);

// For zipper_track, which holds the lock of lock_for_bulk() and has stored the table's new settings.
void switch_journal(const Table& table, bool had_journal);
// Refuses (0A000) a table that is unlogged, or has such a partition.
void require_logged(const Table& table);

// Removes its records, whatever the settings say.
void drop_journal(const Table& table);

}  // namespace zipper
