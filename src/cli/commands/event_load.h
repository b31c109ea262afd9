#pragma once

// What a load of change events does between staging them and merging them.

#include "cli/commands/commands.h"
#include "cli/commands/staging.h"
#include "cli/server/table.h"

namespace zipper::cli {

// Leaves the staged rows as a merge with duplicates => 'last' takes them, in the order of the source's log. With a
// `date`, only that time's events load. Returns false if the file had events, but none of them has anything to merge.
bool order_events(const Session& session, const Table& table, Staging& staging, const std::string& date);

// The merge must not see it.
void drop_event_kinds(Database& database, const Staging& staging);

}  // namespace zipper::cli
