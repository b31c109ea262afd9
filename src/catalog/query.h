// Reading users' rows with generated SQL.
#pragma once

#include "catalog/row.h"
#include "pg/sql.h"

namespace zipper {

// Runs a SELECT as part of the calling statement, with its snapshot, rights and row security, and hands over each
// row as it comes. Bare names in it mean those of pg_catalog. What `each` allocates is gone when it returns.
void read_rows(const char* statement, std::span<const Parameter> parameters, Callback<Row> each);
inline void read_rows(const char* statement, std::initializer_list<Parameter> parameters, Callback<Row> each) {
  read_rows(statement, std::span(parameters.begin(), parameters.size()), each);
}

// Likewise for a SELECT that may have writes in its WITH, and may read the relations of `environment`.
void read_slots(const char* statement, std::span<const Parameter> parameters, QueryEnvironment* environment,
                Callback<TupleTableSlot*> each);

}  // namespace zipper
