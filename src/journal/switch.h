// Starting and ending a table's journal.
#pragma once

#include "catalog/table.h"

namespace zipper {

// For zipper_track, which holds the lock of lock_for_bulk() and has stored the table's new settings.
void switch_journal(const Table& table, bool had_journal);
// Refuses (0A000) a table that is unlogged, or has such a partition.
void require_logged(const Table& table);

// Removes its records, whatever the settings say.
void drop_journal(const Table& table);

}  // namespace zipper
