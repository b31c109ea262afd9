#include "merge/rejecting_converter.h"

#include "catalog/composite.h"

namespace zipper {
namespace {

constexpr std::size_t kBatchRows = 512;
constexpr std::size_t kBatchBytes = std::size_t{1} << 20;

}  // namespace

void RejectingConverter::add(Row from, int64 position) {
  TupleDesc descriptor = converter_.descriptor();
  in_context(batch_, [&] {
    HeapTuple tuple = heap_form_tuple(descriptor, from.values, from.nulls);
    // A new tuple is a record as it is, unless it points into a TOAST table.
    const Datum record = HeapTupleHasExternal(tuple) ? HeapTupleGetDatum(tuple) : PointerGetDatum(tuple->t_data);
    rows_.push_back({record, row_of_record(record, descriptor), position, nullptr});
    bytes_ += VARSIZE(DatumGetPointer(record));
  });
  if (rows_.size() == kBatchRows || bytes_ >= kBatchBytes) flush();
}

SourceRow* RejectingConverter::convert(const Gathered& row) {
  if (!converter_.convert(row.from, row.position)) return nullptr;
  SourceRow* converted = make<SourceRow>(converter_.result());
  converted->row = table_.copy(converted->row);
  Vector<NullableDatum> sequences;
  for (const NullableDatum value : converted->sequences) sequences.push_back(value);
  converted->sequences = sequences;
  converted->raw = not_null(row.record);
  return converted;
}

SourceRow* RejectingConverter::reject(const Gathered& row, ErrorData& error) {
  converter_.explain(error, row.from);
  Row key;
  std::optional<Time> at;
  const auto attempt = [&](Callback<> work) {
    if (ErrorData* again = bad_data_in(work)) converter_.explain(*again, row.from);
  };
  attempt([&] { key = table_.copy(converter_.key_of(row.from)); });
  attempt([&] { at = converter_.time_of(row.from); });
  rejects_.add({error.sqlerrcode, error.message}, row.record, key, at);
  if (key) return make<SourceRow>(SourceRow{.row = key, .at = at.value_or(kNever), .rejected = true});
  ++keyless_rows_;
  return nullptr;
}

void RejectingConverter::flush() {
  for (Gathered* next = rows_.begin(); next != rows_.end();) {
    in_context(batch_, [&] {
      ErrorData* error = bad_data_in([&] {
        for (; next != rows_.end(); ++next) next->converted = convert(*next);
      });
      if (error == nullptr) return;
      next->converted = reject(*next, *error);
      ++next;
    });
  }
  for (const Gathered& row : rows_) {
    if (row.converted != nullptr) in_scratch(scratch_, [&] { visit_(*row.converted); });
  }
  rows_.clear();
  bytes_ = 0;
  MemoryContextReset(batch_);
}

}  // namespace zipper
