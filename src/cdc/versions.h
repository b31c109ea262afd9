// Reads versions through SQL, which also reaches those of a distributed table.
#pragma once

#include "catalog/query.h"
#include "catalog/table.h"

namespace zipper {

// The condition calls the table "t". Each row has one more value, as an event's has.
inline void read_versions_where(const Table& table, const char* condition, std::span<const Parameter> parameters,
                                Callback<Row> visit) {
  const char* columns = join_sql(table.columns, ", ", [](const Column& column) {
    return column.kind == ColumnKind::kDropped ? "NULL" : column_sql("t", column.name);
  });
  read_rows(psprintf("SELECT %s, NULL FROM %s t WHERE %s", columns, qualified_name(table.oid), condition), parameters,
            visit);
}

}  // namespace zipper
