#pragma once

#include <string>
#include <vector>

#include "cli/column.h"
#include "cli/server/database.h"
#include "cli/server/extension.h"
#include "cli/text.h"

namespace zipper::cli {

// A tracked table.
struct Table {
  std::string name;  // Quoted for SQL, and with its schema so that no staging table hides it.
  std::string label;
  Names key;
  std::string start_column;
  std::string end_column;
  std::string grain;  // Their type.
  std::string current_column;
  Names sequence;
  bool inclusive_end = false;
  std::string open_end;
  std::string time_zone;
  bool has_horizon = false;
  std::vector<Column> columns;
  std::string role;
  std::string lacking_rights;  // Of those that a load may need, as GRANT lists them.

  [[nodiscard]] std::string rights_hint() const;

  [[nodiscard]] const Column* find(const std::string& column) const { return find_column(columns, column); }

  // Those that the command line gives.
  void require_key_values(const Names& values) const;
};

// `name` is in SQL's spelling, and need not exist.
[[nodiscard]] std::string quote_table_name(Database& database, const std::string& name);

// Only the name and the rights of a table, which need not be tracked.
[[nodiscard]] Table find_table(Database& database, const std::string& name);

// The same, but a followed table or a streamed one's view stands for its history.
[[nodiscard]] Table find_history_or_table(Database& database, const std::string& name);

// `name` is in SQL's spelling, and is resolved likewise. Refuses a table that is missing or not tracked.
[[nodiscard]] Table open_table(Database& database, const Extension& extension, const std::string& name);

}  // namespace zipper::cli
