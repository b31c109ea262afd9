// Converts a source's rows where some may be bad, and sets those aside.
//
// Only a subtransaction makes it safe to go on after an error. Rows are therefore gathered, and converted many to a
// subtransaction, which a bad row ends. Each row is converted once.
#pragma once

#include "merge/converter.h"
#include "rejects/rejects.h"

namespace zipper {

class RejectingConverter {
 public:
  RejectingConverter(const Table& table, Converter& converter, Rejects& rejects, Callback<const SourceRow&> visit)
      : table_(table), converter_(converter), rejects_(rejects), visit_(visit) {}

  void add(Row from, int64 position);
  // Visits the rows that load, in their order. A bad one is visited, as rejected, if it has a key.
  void flush();
  // The bad rows that were not visited.
  int64 keyless_rows() const { return keyless_rows_; }

 private:
  struct Gathered {
    Datum record;
    Row from;
    int64 position;
    SourceRow* converted;
  };

  SourceRow* convert(const Gathered& row);
  SourceRow* reject(const Gathered& row, ErrorData& error);

  const Table& table_;
  Converter& converter_;
  Rejects& rejects_;
  Callback<const SourceRow&> visit_;
  MemoryContext batch_ = make_context();
  MemoryContext scratch_ = make_context();
  Vector<Gathered> rows_;
  std::size_t bytes_ = 0;
  int64 keyless_rows_ = 0;
};

}  // namespace zipper
