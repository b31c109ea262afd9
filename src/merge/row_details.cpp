#include "merge/row_details.h"

namespace zipper {

RowDetails::RowDetails(const Source& source, const MergeOptions& options)
    : has_instant_(source.has_finer_dates()), has_raw_(options.max_rejected > 0) {
  for (const Oid type : source.sequence_types()) sequences_.push_back({get_typlen(type), get_typbyval(type)});
}

void RowDetails::write(const SourceRow& row, StringInfo into) const {
  const auto append = [&](NullableDatum value, Shape shape) {
    const auto size = static_cast<int>(datumEstimateSpace(value.value, value.isnull, shape.by_value, shape.length));
    enlargeStringInfo(into, size);
    char* next = into->data + into->len;
    datumSerialize(value.value, value.isnull, shape.by_value, shape.length, &next);
    into->len += size;
  };
  if (has_instant_) append(row.instant, {sizeof(Timestamp), true});
  if (has_raw_) append(row.raw, {-1, false});
  for (std::size_t index = 0; index < sequences_.size(); ++index) append(row.sequences[index], sequences_[index]);
}

void RowDetails::read(const char* bytes, SourceRow& into) const {
  char* next = const_cast<char*>(bytes);
  const auto take = [&](NullableDatum& value) { value.value = datumRestore(&next, &value.isnull); };
  if (has_instant_) take(into.instant);
  if (has_raw_) take(into.raw);
  if (sequences_.empty()) return;
  const std::span values(make_array<NullableDatum>(sequences_.size()), sequences_.size());
  std::ranges::for_each(values, take);
  into.sequences = values;
}

}  // namespace zipper
