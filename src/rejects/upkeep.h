// A rejected row is kept as jsonb, as its values may fit no column. So it needs its own care when the table changes.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Removes the rejected rows whose key could not be read, and which have a part of this key within their own.
void erase_keyless_rejects(const Table& table, Row key);

// Without `to`, the column's value goes, also from the reason.
void rename_in_rejects(Oid relation, const char* from, const char* to);

}  // namespace zipper
