#include "cli/commands/kept_table.h"

#include <utility>

#include "cli/names.h"

namespace zipper::cli {
namespace {

// Dead rows slow the table's scans, and make the merge expect a larger source.
constexpr std::size_t kDeletionsPerTruncation = 12;

}  // namespace

std::string KeptTable::find() { return database_.value("SELECT to_regclass($1)::oid", {kName}); }

// False if the table is gone, or is another client's.
bool KeptTable::delete_rows() {
  try {
    return database_.value(std::string("WITH rows AS (DELETE FROM ") + kName + ") SELECT $1::regclass::oid", {kName}) ==
           oid_;
  } catch (const ServerError& error) {
    if (!contains({sqlstate::kNoTable, sqlstate::kNoRight, "3F000"}, error.sqlstate())) throw;
    database_.rollback();
    return false;
  }
}

// The server is asked each time, as a rollback may have taken the table away, and a pooler the whole connection.
void KeptTable::prepare(const std::string& columns, bool keeps_order) {
  began_transaction_ = std::exchange(follows_commit_, false);
  const bool may_fit = !oid_.empty() && columns == columns_;
  if (may_fit && began_transaction_ && !keeps_order && ++deletions_ % kDeletionsPerTruncation != 0 && delete_rows())
    return;
  const std::string found = find();
  if (may_fit && found == oid_) {
    database_.query(std::string("TRUNCATE ") + kName);
    return;
  }
  if (!found.empty()) database_.query(std::string("DROP TABLE ") + kName);
  database_.query(std::string("CREATE TABLE ") + kName + " (" + columns + ")");
  oid_ = find();
  columns_ = columns;
}

bool KeptTable::drop() {
  if (std::exchange(oid_, "").empty() || find().empty()) return false;
  database_.query(std::string("DROP TABLE ") + kName);
  return true;
}

ServerError KeptTable::renamed(const ServerError& error, const std::string& name) {
  constexpr std::string_view kMention = R"(source "the file")";
  std::string message = error.what();
  const std::size_t place = message.find(kMention);
  if (place != std::string::npos) message.replace(place, kMention.size(), "source \"" + printable(name) + "\"");
  return ServerError(message, error.sqlstate());
}

}  // namespace zipper::cli
