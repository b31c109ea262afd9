#pragma once

#include <string>
#include <vector>

#include "cli/commands/commands.h"
#include "cli/input/folders.h"
#include "cli/server/table.h"

namespace zipper::cli {

struct Load {
  Dataset dataset;
  std::string date;  // Empty where each row has its own.
  std::string missing_at;
  std::string extracted_at;
  bool has_events = false;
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
