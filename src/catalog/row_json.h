// A whole row as to_jsonb() gives it, except that no value makes it fail.
//
// A column that jsonb refuses, such as the json {"a":"\u0000"} or a value whose cast to json raises an error, becomes a
// string that holds the column's text: "{\"a\":\"\\u0000\"}". A column that would take the row past the 256 MB which
// jsonb can hold is left out, with a warning.
#pragma once

#include "catalog/plain_json.h"
#include "catalog/table.h"

namespace zipper {

// It may start a subtransaction, so it is not for use during a parallel query.
class RowJson {
 public:
  explicit RowJson(const Table& table) : RowJson(table.descriptor) {}
  // Of a named or blessed row type.
  explicit RowJson(TupleDesc descriptor);
  // NULL for no row.
  NullableDatum of(Row row);
  const PlainJson& plain() const { return plain_; }

 private:
  bool may_fail(Row row) const;
  Datum convert_by_column(Row row) const;

  TupleDesc descriptor_;
  PlainJson plain_;
  Vector<int> refusable_;  // the columns whose types have values that jsonb refuses
};

// Likewise for a composite value. With `call`, what it has found out about the type is kept there for the next row.
// With `may_fail`, it is just to_jsonb().
Datum row_json(Datum record, FmgrInfo* call = nullptr, bool may_fail = false);
// An SQL expression for the table's row that has this alias.
const char* row_json_sql(const Table& table, const char* alias);
// An SQL expression for the object of a key. `values` has an expression for each of its columns.
const char* key_json_sql(const Table& table, std::span<const char* const> values);

}  // namespace zipper
