// The commands under "zipper stream". Each returns the exit status.
#pragma once

#include "cli/commands/commands.h"

namespace zipper::cli {

int run_stream_init(const Session& session);
int run_stream_run(const Session& session);
int run_stream_status(const Session& session);
int run_stream_verify(const Session& session);
int run_stream_resync(const Session& session);
int run_stream_drop(const Session& session);

}  // namespace zipper::cli
