// Reads the arguments of zipper_merge.
#pragma once

#include "merge/options.h"
#include "pg/call.h"

namespace zipper {

// From `source` on. Refuses (22023) those that do not go together.
MergeOptions read_merge_options(Arguments& arguments);

// The further arguments of zipper_internal.merge_file.
inline constexpr int kFileArguments = 3;
void read_file_options(Arguments& arguments, MergeOptions& options);

}  // namespace zipper
