// A key as the SQL functions take and give it: '{"id": 7}'.
#pragma once

#include "catalog/row_json.h"

namespace zipper {

// Refuses (22023) anything but an object with exactly the key's columns.
Row parse_key(const Table& table, Datum json);

class KeyJson {
 public:
  explicit KeyJson(const Table& table);
  // As jsonb.
  Datum of(Row row) const;

 private:
  std::span<const KeyColumn> key_;
  mutable RowJson json_;
};

}  // namespace zipper
