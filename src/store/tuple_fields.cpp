#include "store/tuple_fields.h"

namespace zipper {

void deform_fields(HeapTupleHeader tuple, std::span<const TupleField> fields, TupleDesc descriptor, Row into) {
  const std::size_t stored = std::min<std::size_t>(HeapTupleHeaderGetNatts(tuple), fields.size());
  const bits8* present = (tuple->t_infomask & HEAP_HASNULL) != 0 ? tuple->t_bits : nullptr;
  const char* data = reinterpret_cast<const char*>(tuple) + tuple->t_hoff;
  std::size_t offset = 0;
  for (std::size_t place = 0; place < stored; ++place) {
    const TupleField field = fields[place];
    NullableDatum value{0, true};
    if (present == nullptr || !att_isnull(place, present)) {
      // Padding is zero, and the first byte of a short value never is.
      if (field.length != -1 || data[offset] == 0) offset = TYPEALIGN(field.alignment, offset);
      value = {fetch_att(data + offset, field.by_value, field.length), false};
      offset = att_addlength_pointer(offset, field.length, data + offset);
    }
    if (field.column != kNoColumn) into.set(field.column, value);
  }
  // Columns that were added after the tuple was written.
  for (std::size_t place = stored; place < fields.size(); ++place) {
    const int column = fields[place].column;
    if (column != kNoColumn)
      into.values[column] = getmissingattr(descriptor, static_cast<int>(place) + 1, &into.nulls[column]);
  }
}

}  // namespace zipper
