// What differs between PostgreSQL's versions for the code that follows a table.
#pragma once

#include "pg/postgres.h"

namespace zipper::compat {

// Whether this transaction has given the heap new storage.
inline bool was_rewritten(Relation heap) {
#if PG_VERSION_NUM >= 160000
  return heap->rd_firstRelfilelocatorSubid != InvalidSubTransactionId;
#else
  return heap->rd_firstRelfilenodeSubid != InvalidSubTransactionId;
#endif
}

// Likewise, or has made the heap.
inline bool has_new_file(Relation heap) {
  return heap->rd_createSubid != InvalidSubTransactionId || was_rewritten(heap);
}

}  // namespace zipper::compat
