#include "records/record_set.h"

namespace zipper {

Oid stored_type(Oid type) {
  const Oid base = type < FirstGenbkiObjectId ? type : getBaseType(type);
  return base == VARCHAROID ? TEXTOID : base;
}

Series::Series(Label label, Oid type) : label(label), type(type) {
  if (!OidIsValid(type) || type == INT8OID) return;
  const TypeCacheEntry* entry = lookup_type_cache(type, 0);
  length = entry->typlen;
  by_value = entry->typbyval;
  takes_short_header = length == -1 && entry->typstorage != TYPSTORAGE_PLAIN;
}

void Series::reserve(std::size_t records) {
  if (records <= capacity_) return;
  auto* values = static_cast<Datum*>(MemoryContextAllocHuge(context_, records * (sizeof(Datum) + sizeof(Cell))));
  auto* cells = reinterpret_cast<Cell*>(values + records);
  std::fill(cells + capacity_, cells + records, Cell::kAbsent);
  if (capacity_ > 0) {
    std::copy_n(values_, capacity_, values);
    std::copy_n(cells_, capacity_, cells);
    pfree(values_);
  }
  values_ = values;
  cells_ = cells;
  capacity_ = records;
}

Series& RecordSet::add_series(Label label, Oid type) {
  Series* added = in_context(context_, [&] {
    if (label.name != nullptr) label.name = pstrdup(label.name);
    return make<Series>(label, type);
  });
  series_.push_back(added);
  if (label.is_field()) fields_.at(label.number) = added;
  return *added;
}

Series& RecordSet::series_for(Label label, Oid type) {
  for (Series* each : series_) {
    if (each->label == label && each->type == type) return *each;
  }
  return add_series(label, type);
}

bool RecordSet::remove_series(Label label) {
  const std::size_t before = series_.size();
  series_.truncate(std::remove_if(series_.begin(), series_.end(), [&](Series* each) { return each->label == label; }) -
                   series_.begin());
  if (label.is_field()) fields_.at(label.number) = nullptr;
  return series_.size() < before;
}

void RecordSet::set(Field field, std::size_t record, const char* words) {
  if (words != nullptr) set(field, record, TEXTOID, in_context(context_, [&] { return CStringGetTextDatum(words); }));
}

const char* RecordSet::text(Field field, std::size_t record) const {
  const std::optional<Datum> found = value(field, record, TEXTOID);
  return found ? text_to_cstring(reinterpret_cast<::text*>(DatumGetPointer(*found))) : nullptr;
}

}  // namespace zipper
