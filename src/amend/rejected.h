// <table>_rejected, which keeps the rows that a repair takes out.
//
// A constraint trigger on it names its table, so the link survives a dump and a new name, and goes with either table.
// It has the table's columns, without their domains, and shows no role more than the table does.
#pragma once

#include "catalog/table.h"

namespace zipper {

class Rejected {
 public:
  explicit Rejected(const Table& table) : table_(table) {}

  void add(Row row);
  // A value of the table's row type.
  void add(Datum version);
  void flush();

 private:
  const Table& table_;
  MemoryContext copies_ = make_context();
  Vector<Datum> rows_;
  std::size_t bytes_ = 0;
};

// InvalidOid if the relation has none.
Oid find_rejected(Oid relation);
// Links the one that only has the name: that of an earlier release, or of an earlier time of being tracked.
// Up to 0.2.0, tables whose long names start alike shared one. With `may_be_shared`, each of them is linked to it.
void adopt_rejected(const Table& table, bool may_be_shared);
void unlink_rejected(Oid relation);
// Removes the key's rows, if there is such a table.
void erase_rejected(const Table& table, Row key);
// Likewise the rows that were over by that time.
void prune_rejected(const Table& table, Time before);

struct Retyping {
  const char* column;
  const char* type;
  const char* expression;  // in SQL, over the columns as they were
};
// No row can make it fail. If one does not convert, the column's old values stay beside it, in <column>_old.
void retype_rejected(const Table& table, Oid rejected, std::span<const Retyping> retypings);
// Tells whether it worked. The table's own change must not fail for its rejected rows.
bool try_to_alter_rejected(Oid rejected, const char* action);
// Frees the column's name, and returns the new one.
const char* move_column_aside(Oid rejected, const char* column);
// Takes from every such table the rights that its own table does not give, and gives it that one's row security.
void restrict_all_rejected();

}  // namespace zipper
