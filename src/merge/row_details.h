// What ranks a source row among others of its key, and the row as it was read, as bytes that can wait in a file.
#pragma once

#include "merge/source.h"

namespace zipper {

void append_value(StringInfo into, NullableDatum value, int length, bool by_value);
// Steps past it. The value is copied into the current memory context.
NullableDatum take_value(const char*& from);

class RowDetails {
 public:
  RowDetails(const Source& source, const MergeOptions& options);

  // Whether the load's rows have any.
  bool exist() const { return has_instant_ || has_raw_ || !sequences_.empty(); }
  void write(const SourceRow& row, StringInfo into) const;
  // The values are copied into the current memory context.
  void read(const char* bytes, SourceRow& into) const;

 private:
  struct Shape {
    int16 length;
    bool by_value;
  };

  bool has_instant_;
  bool has_raw_;
  Vector<Shape> sequences_;
};

}  // namespace zipper
