#pragma once

#include <span>

#include "cli/arguments/kinds.h"
#include "cli/commands/commands.h"

namespace zipper::cli {

struct Subcommand {
  const char* name;
  Command command;
  void (*add_options)(CLI::App&, Options&);
  const char* summary;
  const char* examples;
};

[[nodiscard]] std::span<const Subcommand> loading_commands();
[[nodiscard]] std::span<const Subcommand> amending_commands();
[[nodiscard]] std::span<const Subcommand> reading_commands();
[[nodiscard]] std::span<const Subcommand> stream_commands();

}  // namespace zipper::cli
