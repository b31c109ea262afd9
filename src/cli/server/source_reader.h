#pragma once

#include "cli/input/folders.h"
#include "cli/options.h"

namespace zipper::cli {

// The rows that --from names, as a dataset of one part. Its name holds neither the connection string nor the query,
// as either may have a password.
[[nodiscard]] Dataset source_dataset(const Options& options);

}  // namespace zipper::cli
