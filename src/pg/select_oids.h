// Finds objects by a query on the catalog.
#pragma once

#include "pg/sql.h"

namespace zipper {

// The first column of each row.
inline Vector<Oid> select_oids(const char* query, std::initializer_list<Parameter> parameters = {}) {
  Sql sql;
  Vector<Oid> oids;
  const uint64 count = sql.run(query, parameters);
  for (uint64 row = 0; row < count; ++row) oids.push_back(DatumGetObjectId(sql.value(row, 0).value));
  sql.close();
  return oids;
}

}  // namespace zipper
