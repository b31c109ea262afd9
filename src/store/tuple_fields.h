// Takes heap tuples apart. A merge spends most of its time on that, and heap_deform_tuple takes twice as long.
#pragma once

#include "catalog/table.h"

namespace zipper {

// An attribute of a heap, and where in a row its value goes.
struct TupleField {
  int16 length;
  int16 column;  // or kNoColumn
  uint8 alignment;
  bool by_value;

  static TupleField of(const FormData_pg_attribute& attribute, int column) {
    return {attribute.attlen, static_cast<int16>(column), static_cast<uint8>(att_align_nominal(1, attribute.attalign)),
            attribute.attbyval};
  }
};

// `fields` are the first of the attributes in `descriptor`. `into` points into the tuple afterwards.
void deform_fields(HeapTupleHeader tuple, std::span<const TupleField> fields, TupleDesc descriptor, Row into);

}  // namespace zipper
