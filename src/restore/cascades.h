// Follows the foreign keys from the rows that are to go, before any is written.
#pragma once

#include "restore/foreign_keys.h"
#include "restore/pending.h"

namespace zipper {

// Refuses (23000) writes that would cascade into a table without a history. With `is_revert`, also refuses (55000)
// those that take away what a later transaction's row refers to. It locks the rows that would go, so that nobody can
// refer to them afterwards.
void check_cascades(std::span<const Pending> plan, std::span<const ForeignKey> keys, Workspace& workspace,
                    bool is_revert);

}  // namespace zipper
