// Who may reach a history: its owner, its grants and its row security, each taken from the source.
#pragma once

#include "follow/link.h"

namespace zipper {

// Gives the history, its partitions and its views to the source's owner, with the caller's rights.
void follow_owner(Link link);
// Gives the history the row security that the source has. One that zipper_follow did not make so gets a WARNING.
void follow_security(Link link);

}  // namespace zipper
