// Puts a followed table's past in its place in a query, as the rewriter does with a view.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Makes entry `index` of the query, which reads `source`, a subquery on the versions of `history` at that time.
// `source` may be a partition of the followed table. `travel` is called with the history's own policies, if any apply.
void read_past_instead(Query* query, int index, Relation source, const Table& history, TimestampTz at,
                       Callback<List*&> travel);

}  // namespace zipper
