// Keeps a table with the setting `protect`, and its partitions, from being dropped.
#pragma once

namespace zipper {

// Watches what the command that is about to run drops, by name or by any cascade. It also tells ddl/concern.h.
void watch_drops();

}  // namespace zipper
