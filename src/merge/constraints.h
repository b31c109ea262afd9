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
  // Whether judge() is sure to take the values of any current version again, for a version that starts at `at`. That
  // may be kNever, for any time.
  bool take_stored_rows(Time at);

 private:
  struct Check {
    const char* name;  // of the constraint, or of a virtual column that must not be NULL
    bool is_not_null;
    ExprState* expression;
    // Every stored row has passed it, and it reads only values that a source gives.
    bool is_settled;
    bool reads_only_period;
  };
  struct OfLeaf {
    const Leaf* leaf;
    Vector<int> not_null;  // the table's columns
    Vector<Check> checks;
  };

  const OfLeaf& of_leaf(const Leaf& leaf);
  OfLeaf prepare(const Leaf& leaf) const;
  bool passes(const Check& check, Leaf& leaf, Row row);

  Store& store_;
  const Table& table_;
  Writer& writer_;
  MemoryContext context_ = CurrentMemoryContext;
  ExprContext* expressions_ = nullptr;
  Vector<OfLeaf> leaves_;
};

}  // namespace zipper
