#include "merge/shared_bytes.h"

namespace zipper {
namespace {

bool has_nulls(const HeapTupleHeaderData* tuple) { return (tuple->t_infomask & HEAP_HASNULL) != 0; }

bool is_null_at(const HeapTupleHeaderData* tuple, int place) {
  return has_nulls(tuple) && att_isnull(place, tuple->t_bits);
}

const char* data_of(const HeapTupleData& tuple) {
  return reinterpret_cast<const char*>(tuple.t_data) + tuple.t_data->t_hoff;
}

uint32 data_length(const HeapTupleData& tuple) { return tuple.t_len - tuple.t_data->t_hoff; }

// The value of the one field that has a column.
NullableDatum value_at(HeapTupleHeader tuple, std::span<const TupleField> fields, TupleDesc descriptor) {
  NullableDatum value{};
  deform_fields(tuple, fields, descriptor, {&value.value, &value.isnull});
  return value;
}

}  // namespace

SharedBytes::SharedBytes(const PlainSource& source) : source_(source), descriptor_(RelationGetDescr(source.relation)) {
  for (int place = 0; place < descriptor_->natts; ++place) {
    const FormData_pg_attribute& attribute = *TupleDescAttr(descriptor_, place);
    fields_.push_back(TupleField::of(attribute, source.columns[place]));
    if (place <= source.date_place)
      to_date_.push_back(TupleField::of(attribute, place == source.date_place ? 0 : kNoColumn));
  }
  while (fields_.back().column == kNoColumn) fields_.truncate(fields_.size() - 1);
  while (fields_[head_columns_].column == kNoColumn) ++head_columns_;
  plan_head();
  plan_tail();
}

void SharedBytes::plan_head() {
  uint32 bytes = 0;
  for (const TupleField field : fields().first(head_columns_)) {
    if (field.length < 0) return;
    bytes = TYPEALIGN(field.alignment, bytes) + field.length;
  }
  const std::span<const TupleField> shared = fields().subspan(head_columns_);
  if (shared.front().length > 0) bytes = TYPEALIGN(shared.front().alignment, bytes);
  if (bytes % std::ranges::max(shared, {}, &TupleField::alignment).alignment == 0) head_bytes_ = bytes;
}

void SharedBytes::plan_tail() {
  for (TupleField field : fields_) {
    field.column = kNoColumn;
    to_end_.push_back(field);
  }
  // The next attribute, taken for one byte without padding, lies just where the shared ones end.
  to_end_.push_back({.length = 1, .column = 0, .alignment = 1, .by_value = false});

  const auto first = static_cast<int>(fields_.size());
  const auto field_at = [&](int place) { return TupleField::of(*TupleDescAttr(descriptor_, place), kNoColumn); };
  uint32 bytes = 0;
  std::optional<uint32> date_offset;
  for (int place = first; place < descriptor_->natts; ++place) {
    const TupleField field = field_at(place);
    if (field.length < 0 || field.alignment > field_at(first).alignment) return;
    bytes = TYPEALIGN(field.alignment, bytes);
    if (place == source_.date_place) date_offset = bytes;
    bytes += field.length;
  }
  tail_bytes_ = bytes;
  if (date_offset) date_distance_ = bytes - *date_offset;
}

bool SharedBytes::fits(const Table& table, const Leaf& leaf) const {
  int place = 0;
  return head_bytes_ && std::ranges::all_of(fields().subspan(head_columns_), [&](TupleField field) {
           return field.column != kNoColumn &&
                  find_column(RelationGetDescr(leaf.relation()), table.columns[field.column].name) == place++;
         });
}

bool SharedBytes::has_whole_tail(HeapTupleHeader row) const {
  if (!tail_bytes_ || HeapTupleHeaderGetNatts(row) != descriptor_->natts) return false;
  for (auto place = static_cast<int>(fields_.size()); has_nulls(row) && place < descriptor_->natts; ++place) {
    if (is_null_at(row, place)) return false;
  }
  return true;
}

NullableDatum SharedBytes::date_of(const HeapTupleData& row) const {
  if (date_distance_ == 0 || !has_whole_tail(row.t_data)) return value_at(row.t_data, to_date_, descriptor_);
  const char* date = data_of(row) + data_length(row) - date_distance_;
  return {fetch_att(date, to_date_.back().by_value, to_date_.back().length), false};
}

bool SharedBytes::have_same_nulls(HeapTupleHeader row, HeapTupleHeader version, bool allows_nulls) const {
  for (int place = 0; place < std::ssize(fields_); ++place) {
    const bool is_null = is_null_at(row, place);
    if (place < head_columns_ ? is_null : is_null != is_null_at(version, place - head_columns_)) return false;
    if (is_null && !allows_nulls) return false;
  }
  return true;
}

bool SharedBytes::are_same(const HeapTupleData& row, const HeapTupleData& version, bool allows_nulls) const {
  if (HeapTupleHeaderGetNatts(row.t_data) != descriptor_->natts ||
      HeapTupleHeaderGetNatts(version.t_data) < std::ssize(fields_) - head_columns_) {
    return false;
  }
  if ((has_nulls(row.t_data) || has_nulls(version.t_data)) &&
      !have_same_nulls(row.t_data, version.t_data, allows_nulls))
    return false;
  const uint32 head = head_bytes_.value_or(0);
  // A first value that is NULL has no padding before it.
  if (head > 0 && is_null_at(row.t_data, head_columns_)) return false;
  const auto agree_up_to = [&](uint32 end) {
    return end - head <= data_length(version) && memcmp(data_of(row) + head, data_of(version), end - head) == 0;
  };
  // The padding before the tail is compared too, which mostly does no harm and spares a walk over all values.
  if (has_whole_tail(row.t_data) && agree_up_to(data_length(row) - tail_bytes_.value_or(0))) return true;
  if (std::ssize(fields_) == descriptor_->natts) return false;
  const NullableDatum end = value_at(row.t_data, to_end_, descriptor_);
  return !end.isnull && agree_up_to(DatumGetPointer(end.value) - data_of(row));
}

}  // namespace zipper
