#pragma once

namespace zipper {

// They must be installed last, so that all other hooks see a query that already reads the past.
void install_travel_hooks();

// For a call of zipper_travel, which says anew what time the rest of the running statement is to read.
void note_travel();

}  // namespace zipper
