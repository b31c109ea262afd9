// Keeps a tracked table's settings true when its definition changes. Each does nothing for another relation.
#pragma once

#include "pg/postgres.h"

namespace zipper {

void after_rename_column(Oid relation, const char* from, const char* to);
// Refuses (2BP01) the loss of a key or period column.
void after_drop_column(Oid relation);
// Refuses a change that the settings no longer fit.
void after_alter_table(Oid relation);
// For a new partition anywhere below the relation.
void after_attach(Oid parent);

}  // namespace zipper
