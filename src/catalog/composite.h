// Takes composite values apart.
#pragma once

#include "catalog/row.h"

namespace zipper {

// The row points into the value, or into a copy in the current memory context.
inline Row row_of_record(Datum record, TupleDesc descriptor) {
  const Row row = make_row(descriptor->natts);
  deform_record(DatumGetHeapTupleHeader(record), descriptor, row);
  return row;
}

// For many values of the type that the first has, as that type is now. PL/pgSQL keeps a call's state over an ALTER.
class CompositeReader {
 public:
  explicit CompositeReader(HeapTupleHeader first)
      : descriptor_(lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(first), HeapTupleHeaderGetTypMod(first))),
        layout_(layout_of(first)),
        row_(make_row(descriptor_->natts)) {}

  TupleDesc descriptor() const { return descriptor_; }
  bool is_for(HeapTupleHeader record) const { return layout_ == layout_of(record); }
  // The row lasts until the next call.
  Row read(HeapTupleHeader record) const {
    deform_record(record, descriptor_, row_);
    return row_;
  }

 private:
  static uint64 layout_of(HeapTupleHeader record) {
    return assign_record_type_identifier(HeapTupleHeaderGetTypeId(record), HeapTupleHeaderGetTypMod(record));
  }

  TupleDesc descriptor_;
  uint64 layout_;
  Row row_;
};

}  // namespace zipper
