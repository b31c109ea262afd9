#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/commands/commands.h"
#include "cli/options.h"

namespace zipper::cli {

// Fills `options` and returns the command to run, or null once it has printed help or the version.
[[nodiscard]] Command parse_arguments(int argc, const char* const* argv, Options& options);

// An option as a job file gives it.
struct Setting {
  std::string name;  // As it is written there: the long name, with dashes or underscores.
  std::optional<bool> flag;
  Names values;
  bool is_list = false;
};

// Fills the options of init and of load for one table of a job, by the rules of their command lines. Both have their
// files already.
void parse_settings(const std::vector<Setting>& settings, Options& init, Options& load);

}  // namespace zipper::cli
