// Carries the change of one row in a followed table to its history.
#pragma once

#include "catalog/table.h"

namespace zipper {

// For an AFTER ROW trigger. What it prepares for the statement's further rows it keeps in `function`.
void follow_row(const TriggerData& call, FmgrInfo* function);

// The unique index on exactly these columns, by which a key's live row is found. Refuses (55000) a table without.
Oid require_key_index(Relation source, const Names& key);

}  // namespace zipper
