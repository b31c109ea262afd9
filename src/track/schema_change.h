// Keeps a tracked table's settings true when its definition changes. Each does nothing for another relation.
#pragma once

#include "catalog/settings.h"

namespace zipper {

// Before the table gets another name, schema or owner, or `column` another name: <table>_rejected must get it too, or
// an erase would miss its rows.
void alter_rejected(Oid relation, const char* action, const char* column = nullptr);
void after_rename_column(Oid relation, const char* from, const char* to);
// Refuses (2BP01) the loss of a key or period column.
void after_drop_column(Oid relation, const char* column);
// Refuses a change that the settings no longer fit.
void after_alter_table(Oid relation);
// Refuses (23P01) new keys or periods under which versions overlap.
void after_retype_columns(Oid relation, const Names& names);
// For a new partition anywhere below the relation. One that was attached, not created, must fit the history (23P01).
void after_attach(Oid parent, Oid partition = InvalidOid);
void after_detach(Oid parent, Oid partition);

}  // namespace zipper
