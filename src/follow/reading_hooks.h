// Lets a transaction see its own changes in the histories that it reads.
#pragma once

namespace zipper {

void install_history_reading_hooks();

}  // namespace zipper
