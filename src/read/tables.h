// Finding the tracked tables of the database.
#pragma once

#include "catalog/table.h"

namespace zipper {

enum class Access : std::uint8_t {
  kAnyRight,
  kReadRows,  // SELECT * would work
};

// Visits those to which the caller has that access, in the order of their names. A partition counts as part of its
// tracked parent, and other sessions' temporary tables do not count.
void for_each_table(Access access, Callback<const Table&> visit);
// Likewise, but first `skip` may set its last argument to leave a table out, which is then not locked.
void for_each_table(Access access, Callback<Oid, bool&> skip, Callback<const Table&> visit);

struct Followed {
  Oid source;
  Oid history;
};

// All followed tables, whatever the caller may read. Takes no lock.
Vector<Followed> all_followed();

}  // namespace zipper
