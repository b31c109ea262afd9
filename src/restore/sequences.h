// Keeps a sequence from giving out an id that a restore has brought back.
#pragma once

#include "restore/pending.h"

namespace zipper {

// Moves each sequence that a column draws from past the values that these writes gave the column. It never moves one
// back. No rollback undoes that, so a dry run only checks that it could.
void advance_sequences(const Workspace& workspace, const Pending& written, bool dry_run);

}  // namespace zipper
