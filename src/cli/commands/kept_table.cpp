#include "cli/commands/kept_table.h"

namespace zipper::cli {

std::string KeptTable::find() { return database_.value("SELECT to_regclass($1)::oid", {kName}); }

// The server is asked each time, as a rollback may have taken the table away, and a pooler the whole connection.
void KeptTable::prepare(const std::string& columns) {
  const std::string found = find();
  if (found.empty() || found != oid_ || columns != columns_) {
    if (!found.empty()) database_.query(std::string("DROP TABLE ") + kName);
    database_.query(std::string("CREATE TABLE ") + kName + " (" + columns + ") ON COMMIT DELETE ROWS");
    oid_ = find();
    columns_ = columns;
  } else if (has_rows_) {
    database_.query(std::string("TRUNCATE ") + kName);
  }
  has_rows_ = true;
}

void KeptTable::drop() {
  if (!oid_.empty() && !find().empty()) database_.query(std::string("DROP TABLE ") + kName);
  oid_.clear();
}

ServerError KeptTable::renamed(const ServerError& error, const std::string& name) {
  constexpr std::string_view kMention = R"(source "the file")";
  std::string message = error.what();
  const std::size_t place = message.find(kMention);
  if (place != std::string::npos) message.replace(place, kMention.size(), "source \"" + printable(name) + "\"");
  return ServerError(message, error.sqlstate());
}

}  // namespace zipper::cli
