// What logical replication needs of a tracked table. Closing a version updates or deletes a row, so even a table that
// is only inserted into needs a replica identity, by which a subscriber finds that row.
#pragma once

#include "catalog/table.h"

namespace zipper {

// Gives one to the table and each partition that lacks it, or has one that a subscriber could not use.
void keep_replica_identity(const Table& table);
// Drops the index that keep_replica_identity() made, if any.
void drop_identity_index(const Table& table);
// Refuses (55000) a table whose publications could not carry its versions.
void require_publishable(const Table& table);

}  // namespace zipper
