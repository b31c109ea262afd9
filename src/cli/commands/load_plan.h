#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/commands/commands.h"
#include "cli/errors.h"
#include "cli/input/folders.h"
#include "cli/server/table.h"

namespace zipper::cli {

struct Load {
  Dataset dataset;
  std::string at{};    // Empty where each row has its own date.
  std::string date{};  // The same, but only the day where the name has a time and the table has none.
  std::string missing_at{};
  std::string extracted_at{};
  std::string named_at{};  // One of those two, if the file's name gives it.
  bool has_events = false;
  bool may_be_numbered = false;  // Its time of day may be the number of a part.
  // Only with --keep-going. It starts with the file's name.
  std::optional<Refusal> refusal{};

  // Empty unless the file as a whole has a time.
  [[nodiscard]] const std::string& own_time() const { return at.empty() ? named_at : at; }
  [[nodiscard]] bool has_time() const { return at.find(':') != std::string::npos; }
};

// The files and folders of a call, dated and in the order in which they load.
[[nodiscard]] std::vector<Load> plan_loads(const Session& session, const Table& table);

// Refuses the staged `load`, one of `loads`, if it is a snapshot of a date and scope that an earlier one has covered.
// `source` holds its arguments of zipper_merge.
void claim_snapshots(const Session& session, const Table& table, const std::vector<Load>& loads, const Load& load,
                     const NamedArguments& source);

// Before the connection loads another table.
void drop_claims(Database& database);

}  // namespace zipper::cli
