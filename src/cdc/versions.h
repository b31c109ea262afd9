// Reads versions through SQL, which also reaches those of a distributed table.
#pragma once

#include "catalog/query.h"
#include "read/key_sql.h"

namespace zipper {

// The condition calls the table "t". Each row has one more value, as an event's has.
inline void read_versions_where(const Table& table, const char* condition, std::span<const Parameter> parameters,
                                Callback<Row> visit) {
  read_rows(
      psprintf("SELECT %s, NULL FROM %s t WHERE %s", whole_row_sql(table, "t"), qualified_name(table.oid), condition),
      parameters, visit);
}

}  // namespace zipper
