#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/options.h"
#include "cli/server/database.h"

namespace zipper::cli {

// For an argument that has no default and is to be NULL. No text from the command line can hold this character.
inline constexpr std::string_view kNullArgument("\0", 1);

// The SQL interface, wherever its schema is: that need not be on the search path.
class Extension {
 public:
  explicit Extension(Database& database);

  [[nodiscard]] std::string qualified(const std::string& name) const { return schema_ + "." + name; }

  // SELECT `columns` FROM `function`, called with the arguments that are not empty. Its rows are named r.
  std::vector<Row> call(const std::string& function, const NamedArguments& arguments, const std::string& columns);

  // The call alone, for a query of another shape. It adds the values that it refers to to `parameters`.
  std::string call_sql(const std::string& function, const NamedArguments& arguments, Names& parameters) const;

 private:
  Database& database_;
  std::string schema_;
};

// For an argument that is false by default.
[[nodiscard]] inline std::string true_if(bool set) { return set ? "true" : ""; }

// A date argument as the server reads it, in a spelling that reads the same under every DateStyle.
[[nodiscard]] std::string read_date(Database& database, const std::string& date, const std::string& order);

[[nodiscard]] std::string read_interval(Database& database, const std::string& interval);

void set_date_order(Database& database, const std::string& order);

}  // namespace zipper::cli
