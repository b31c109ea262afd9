// The two unique indexes that following needs: the source's on the key, and the history's on the key and the end.
#pragma once

#include "follow/link.h"

namespace zipper {

// The one on exactly these columns, by which a key's live row is found. Refuses (55000) a table without.
Oid require_key_index(Relation source, const Names& key);

// The primary key, or else the columns of the oldest such index that are all NOT NULL. Empty if there is none.
Names choose_followed_key(Relation source);
// Refuses (23502) a key column that may be NULL, as a write of NULL would then fail.
void require_key_not_null(Relation source, const Names& key);

// Refuses (0A000) a change that has removed either, or is about to remove it as `doomed`.
void require_indexes(Link link, Oid doomed = InvalidOid);
// The same as the transaction commits, so that a migration can drop an index and make it again.
void require_indexes_at_commit(Link link);

}  // namespace zipper
