// Finds zipper's own objects by name. A single-row write asks for a dozen, so each connection keeps the schema's OID.
#pragma once

#include "pg/postgres.h"

namespace zipper {

// Changes whenever a schema, relation or function does. Ask for it before reading the catalog, which may bring news of
// a change.
uint64 catalog_generation();

// InvalidOid if zipper_internal has none of that name.
Oid find_internal_relation(const char* name);
// In the parser's form.
List* internal_name(const char* name);
// With `may_be_missing` it is InvalidOid if there is none, and otherwise that is an error.
Oid internal_function(const char* name, std::initializer_list<Oid> types, bool may_be_missing = false);
// Whether the function is in zipper_internal and, unless `name` is nullptr, has that name.
bool is_internal_function(Oid function, const char* name);

}  // namespace zipper
