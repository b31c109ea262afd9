// The views <table>_current, <table>_asof and <table>_daily.
#pragma once

#include "catalog/table.h"

namespace zipper {

// The OIDs of those that exist.
List* find_views(Oid relation);
// Makes them, or brings their columns up to date.
void create_views(const Table& table);
// For a table that has a horizon: makes its current view, if it has one, show the versions in force at the clock.
void set_views_by_clock(const Table& table);
// Also those made under an earlier name of the relation, which need no longer be tracked.
void drop_views(Oid relation);
// Lets the DROP TABLE that is about to run take the relation's views along without CASCADE.
void release_views(Oid relation);

// Makes a view through which everybody has those of `rights` that they have on what it reads.
void create_invoker_view(const char* name, const char* query, const char* rights = "SELECT");
// Gives such a view another query, whose first columns are the view's under these names.
void replace_invoker_view(Oid view, const Names& columns, const char* query);

}  // namespace zipper
