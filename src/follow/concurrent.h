// Following a table while the application goes on writing to it.
#pragma once

#include "follow/options.h"

namespace zipper {

// For a procedure, as it commits. It goes on with a copy that an earlier call left unfinished.
void follow_concurrently(Oid source, const FollowOptions& options);

}  // namespace zipper
