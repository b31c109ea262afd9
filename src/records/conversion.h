// Converts a table's records as ALTER COLUMN ... TYPE is about to convert its rows.
#pragma once

#include "catalog/table.h"

namespace zipper {

struct Conversion {
  int column;
  // Of the new value, over a row of the table as it still is.
  Expr* expression;
};

// Sets its last argument to a whole row of the key, at that time or else near it, if the table has one.
using VersionFinder = Callback<Row, Time, Row&>;

// It never fails for a value: one that cannot be converted is lost. Call refile_records() once the table has changed.
void convert_records(const Table& table, std::span<const Conversion> conversions, VersionFinder find_version);

}  // namespace zipper
