#include "merge/row_details.h"

namespace zipper {

void append_value(StringInfo into, NullableDatum value, int length, bool by_value) {
  const auto size = static_cast<int>(datumEstimateSpace(value.value, value.isnull, by_value, length));
  enlargeStringInfo(into, size);
  char* next = into->data + into->len;
  datumSerialize(value.value, value.isnull, by_value, length, &next);
  into->len += size;
}

NullableDatum take_value(const char*& from) {
  char* next = const_cast<char*>(from);
  NullableDatum value{};
  value.value = datumRestore(&next, &value.isnull);
  from = next;
  return value;
}

RowDetails::RowDetails(const Source& source, const MergeOptions& options)
    : has_instant_(source.has_finer_dates()), has_raw_(options.max_rejected > 0) {
  for (const Oid type : source.sequence_types()) sequences_.push_back({get_typlen(type), get_typbyval(type)});
}

void RowDetails::write(const SourceRow& row, StringInfo into) const {
  if (has_instant_) append_value(into, row.instant, sizeof(Timestamp), true);
  if (has_raw_) append_value(into, row.raw, -1, false);
  for (std::size_t index = 0; index < sequences_.size(); ++index)
    append_value(into, row.sequences[index], sequences_[index].length, sequences_[index].by_value);
}

void RowDetails::read(const char* bytes, SourceRow& into) const {
  if (has_instant_) into.instant = take_value(bytes);
  if (has_raw_) into.raw = take_value(bytes);
  if (sequences_.empty()) return;
  const std::span values(make_array<NullableDatum>(sequences_.size()), sequences_.size());
  for (NullableDatum& value : values) value = take_value(bytes);
  into.sequences = values;
}

}  // namespace zipper
