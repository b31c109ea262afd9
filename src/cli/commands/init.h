#pragma once

#include <string>
#include <vector>

#include "cli/commands/commands.h"
#include "cli/input/folders.h"

namespace zipper::cli {

struct NewTable {
  std::string name;  // In SQL's spelling.
  Names columns;
  Names types;
  Names key;
};

// Makes and tracks the table for the columns of `datasets`. With `has_period`, they hold its start and end too.
NewTable create_table(const Session& session, const std::vector<Dataset>& datasets, bool has_period);

// Loads then refuse the values that the types of these columns would change.
void mark_chosen_types(Database& database, const std::string& table, const Names& columns);

// Calls zipper_track with the flags that were given. `columns` are the table's.
void track(const Session& session, const std::string& relation, const Names& columns, NamedArguments arguments);

// What the FILE arguments stand for. Prints the notes on them.
[[nodiscard]] std::vector<Dataset> given_datasets(const Options& options);

}  // namespace zipper::cli
