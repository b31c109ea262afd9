#pragma once

#include <libpq-fe.h>

#include <memory>

#include "cli/options.h"

namespace zipper::cli {

using RawConnection = std::unique_ptr<PGconn, void (*)(PGconn*)>;

// Connects as psql does: by the options, then the PG* variables, and asking for a password on a terminal.
[[nodiscard]] RawConnection connect(const ConnectionOptions& options);

}  // namespace zipper::cli
