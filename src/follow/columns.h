// Keeps a history's columns in step with those of the table that it follows, without losing a past value.
#pragma once

#include "catalog/table.h"

namespace zipper {

// The source's columns as a history has them: of the type under any domain, whose rules are for the source alone.
Vector<FormData_pg_attribute> followed_columns(Oid source);
// `wanted`, or that with a number, so that neither table has it.
const char* unused_column_name(const char* wanted, Oid source, Oid history);

void follow_columns(Oid source, Oid history);
void follow_rename(Oid source, Oid history, const char* from, const char* to);
// For a column that the source has lost. Were it still ignored or overwritten, NULL would replace its past.
void retire_column(Oid history, const char* name);

}  // namespace zipper
