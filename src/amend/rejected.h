// <table>_rejected, which keeps the rows that a repair takes out.
#pragma once

#include "catalog/table.h"

namespace zipper {

class Rejected {
 public:
  explicit Rejected(const Table& table) : table_(table) {}

  void add(Row row);
  void flush();

 private:
  const Table& table_;
  MemoryContext copies_ = make_context();
  Vector<Datum> rows_;
  std::size_t bytes_ = 0;
};

// InvalidOid if the relation has none.
Oid find_rejected(Oid relation, const Settings& settings);
// Removes the key's rows, if there is such a table.
void erase_rejected(const Table& table, Row key);

}  // namespace zipper
