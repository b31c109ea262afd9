#pragma once

#include <string>
#include <vector>

#include "cli/server/database.h"
#include "cli/server/extension.h"
#include "cli/text.h"

namespace zipper::cli {

enum class ColumnKind { kText, kInteger, kNumber, kMoney, kTime, kBoolean, kOther };

struct Column {
  std::string name;
  ColumnKind kind = ColumnKind::kText;
  bool versioning = false;  // The period or the flag.
  bool computed = false;    // Identity, serial or generated, and outside the key.
  bool compared = false;    // A change in it opens a version.
};

// A tracked table.
struct Table {
  std::string name;  // Quoted for SQL, and with its schema so that no staging table hides it.
  std::string label;
  Names key;
  std::string start_column;
  std::string end_column;
  std::string grain;  // Their type.
  bool inclusive_end = false;
  std::string open_end;
  std::string time_zone;
  std::vector<Column> columns;
  std::string role;
  std::string lacking_rights;  // Of those that a load may need, as GRANT lists them.

  [[nodiscard]] std::string rights_hint() const;

  [[nodiscard]] const Column* find(const std::string& column) const;
};

// `name` is in SQL's spelling, and need not exist.
[[nodiscard]] std::string quote_table_name(Database& database, const std::string& name);

// `name` is in SQL's spelling. Refuses a table that is missing or not tracked.
[[nodiscard]] Table open_table(Database& database, const Extension& extension, const std::string& name);

}  // namespace zipper::cli
