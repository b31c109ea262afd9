// What all connections of a stream have in common.
#pragma once

#include "cli/server/connect.h"
#include "cli/server/database.h"

namespace zipper::cli {

// A statement that makes values read as they were written on the other server, and lifts the limits that a role or a
// database sets for applications. It holds for the session.
extern const char* const kPinSettings;

[[nodiscard]] ConnectionOptions source_options(const std::string& conninfo, bool for_replication = false);

// The connection string to store. It has no password. It names the server, database and role that were reached, as a
// later command may have other PG* variables.
[[nodiscard]] std::string lasting_conninfo(const std::string& conninfo);
[[nodiscard]] bool has_password(const std::string& conninfo);

// Asks the server to end the statement that it is running.
void cancel(PGconn* connection);

// As a constant of SQL or of a replication command.
[[nodiscard]] std::string quote_text(const std::string& text);
// As the text of an array.
[[nodiscard]] std::string array_text(const Row& items);
[[nodiscard]] inline std::string array_text(const Names& items) { return array_text(Row(items.begin(), items.end())); }

}  // namespace zipper::cli
