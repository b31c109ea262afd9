#pragma once

#include <string>
#include <vector>

#include "cli/commands/commands.h"
#include "cli/server/table.h"

namespace zipper::cli {

struct Load {
  std::string path;
  std::string date;  // Empty where each row has its own.
};

// The files of a call, dated and in the order in which they load.
[[nodiscard]] std::vector<Load> plan_loads(const Session& session, const Table& table);

// Refuses the staged file `index` if it is a snapshot of a date and scope that an earlier one has covered. `source`
// holds its arguments of zipper_merge.
void claim_snapshots(const Session& session, const Table& table, const std::vector<Load>& loads, std::size_t index,
                     const NamedArguments& source);

}  // namespace zipper::cli
