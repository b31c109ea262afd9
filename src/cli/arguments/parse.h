#pragma once

#include "cli/commands/commands.h"
#include "cli/options.h"

namespace zipper::cli {

// Fills `options` and returns the command to run, or null once it has printed help or the version.
[[nodiscard]] Command parse_arguments(int argc, const char* const* argv, Options& options);

}  // namespace zipper::cli
