// Finds the NOT NULL or CHECK constraint that a row would fail, without raising an error.
#pragma once

#include "rejects/rejects.h"
#include "store/writer.h"

namespace zipper {

// What depends on a version's id or audit columns is left to the write itself.
class Constraints {
 public:
  Constraints(Store& store, Writer& writer) : store_(store), table_(store.table()), writer_(writer) {}

  // The row is judged as a version of that period.
  std::optional<Fault> judge(Row row, Period period);

 private:
  struct Check {
    const char* name;  // of the constraint, or of a virtual column that must not be NULL
    bool is_not_null;
    ExprState* expression;
  };
  struct OfLeaf {
    const Leaf* leaf;
    Vector<int> not_null;  // the table's columns
    Vector<Check> checks;
  };

  const OfLeaf& of_leaf(const Leaf& leaf);
  OfLeaf prepare(const Leaf& leaf) const;

  Store& store_;
  const Table& table_;
  Writer& writer_;
  MemoryContext context_ = CurrentMemoryContext;
  ExprContext* expressions_ = nullptr;
  Vector<OfLeaf> leaves_;
};

}  // namespace zipper
