// The tables that "zipper copy" reads.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/commands/commands.h"

namespace zipper::cli {

// A tracked table in another database, which shows one snapshot for as long as this lasts.
struct CopySource {
  std::unique_ptr<Database> database;
  // For messages. It holds no password.
  std::string label;
  std::string name;
  std::string oid;

  // What zipper_internal.describe_source gives. A parent is that of postgres_fdw shards, and holds only loads.
  std::string settings;
  std::string key;
  bool is_parent = false;
  bool has_records = false;
  std::string rejected;

  // Puts the label before an error of this source's.
  [[nodiscard]] std::vector<Row> query(const std::string& sql, const std::vector<std::string>& parameters = {}) const;
  // Streams the result of `select` into `into`, a table with its list of columns, and returns the number of rows.
  std::size_t send(const std::string& select, Database& target, const std::string& into) const;
};

// Refuses a source that cannot be copied whole and sound. A parent that is named alone brings its shards.
[[nodiscard]] std::vector<CopySource> open_sources(const Session& session);

// Makes the text of all values mean the same on both sides, for the rest of the transaction.
void use_portable_text(Database& database);

}  // namespace zipper::cli
