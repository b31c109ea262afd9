#pragma once

#include <libpq-fe.h>

#include <memory>

#include "cli/options.h"

namespace zipper::cli {

using RawConnection = std::unique_ptr<PGconn, void (*)(PGconn*)>;

// Connects as psql does: by the options, then the PG* variables, and asking for a password on a terminal.
[[nodiscard]] RawConnection connect(const ConnectionOptions& options);

// Whether libpq reads it as a database's name, a connection string or a URI. Its errors about any other text quote
// that, and so may show a password.
[[nodiscard]] bool is_connection_string(const std::string& text);

}  // namespace zipper::cli
