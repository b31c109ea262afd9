// Brings a history's current versions in line with its source, after a change that fires no row trigger. Each of
// these leaves alone a history that a subscription fills: the publisher sends what the same change makes there.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Opens and closes versions until the current ones equal the source's rows. Like all changes, this waits for the
// commit.
void mirror(const Table& history);
// Likewise queued, for a history whose source was dropped.
void close_versions(const Table& history);

// What the queue then calls for those two, on a table with a stamp.
void record_all_rows(const Table& history);
void record_no_rows(const Table& history);

// Writes the source's values of these columns into the current versions at once, and opens none.
void fill_in_place(const Table& history, const Names& columns);

bool is_subscribed(Oid relation);

}  // namespace zipper
