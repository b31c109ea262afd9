// Takes a table's ranks and rejects along when some of its history goes. Call each once the versions are written.
#pragma once

#include "apply/bulk.h"

namespace zipper {

// For the observations from `first` to `last`, both included. A version gets the rank of its last one that is left.
void forget_ranks_and_rejects(Bulk& bulk, Time first, Time last);
// Likewise for one observation of one key.
void forget_rank(Bulk& bulk, Row key, Time at);
void prune_ranks_and_rejects(Bulk& bulk, Time before);

}  // namespace zipper
