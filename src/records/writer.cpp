// The gathered records are sorted by the slots of their keys, and cut into batches of about 2 kB, each within one range
// of slots. Of the 4,000 batches that a load of a million keys may leave, the index thus leads to the few whose slots
// include a given key's: one for each time that the writer was full.
#include "records/writer.h"

#include "records/packing.h"

namespace zipper {
namespace {

// Packing takes the records in no order, so whole rows are gathered only as far as the processor's cache holds them.
constexpr std::size_t kGatheredBytes = std::size_t{4} << 20;
constexpr std::size_t kGatheredBytesOfSteps = std::size_t{1} << 20;

// Four batches of this size fill a page. Each names its columns, so a wide table's are larger.
constexpr std::size_t kBatchBytes = 1700;
constexpr std::size_t kBatchBytesPerSeries = 200;
// A look-up unpacks a whole batch.
constexpr std::size_t kBatchRecords = 256;

// Records of one slot keep their order.
std::span<uint32> order_by_slot(std::span<const int32> slots) {
  constexpr int kDigitBits = 11;
  constexpr std::size_t kDigits = std::size_t{1} << kDigitBits;
  std::span<uint32> order = all_of(slots.size());
  if (slots.size() < kDigits / 4) {
    std::ranges::sort(order, {}, [&](uint32 record) { return std::pair{slots[record], record}; });
    return order;
  }
  std::span<uint32> other(make_array<uint32>(order.size()), order.size());
  for (int shift = 0; shift < 32; shift += kDigitBits, std::swap(order, other)) {
    std::array<uint32, kDigits + 1> starts{};
    const auto digit = [&](uint32 record) { return (static_cast<uint32>(slots[record]) >> shift) % kDigits; };
    for (uint32 record = 0; record < slots.size(); ++record) ++starts[digit(record) + 1];
    for (std::size_t each = 0; each < kDigits; ++each) starts[each + 1] += starts[each];
    for (const uint32 record : order) other[starts[digit(record)]++] = record;
  }
  return order;
}

}  // namespace

void RecordWriter::begin(Row key, KeyMask columns) {
  if (records_ == nullptr) {
    if (context_ == nullptr) context_ = in_context(parent_, make_context);
    records_ = in_context(context_, make<RecordSet>);
    columns_ = in_context(context_, [&] { return make_array<Series*>(table_.width()); });
  }
  records_->add_records();
  slots_.push_back(columns != 0 ? slot_of(table_.key.hash(key, columns)) : 0);
  has_keys_ = has_keys_ || columns != 0;
}

void RecordWriter::add(Row key, KeyMask columns) {
  begin(key, columns);
  table_.key.for_each(columns, [&](const KeyColumn& column) { set(column, key); });
}

Series& RecordWriter::series_of(const Column& column) {
  Series*& series = columns_[column.index];
  if (series == nullptr)
    series = &records_->add_series(label_of(table_, column), stored_type(table_.attribute(column.index).atttypid));
  return *series;
}

void RecordWriter::set(Field field, Oid type, Datum value) {
  put(records_->series_for(Label::of(field), type), {value, false});
}

// A value that lies in a TOAST table is fetched, but stays compressed.
void RecordWriter::put(Series& series, NullableDatum given) {
  if (!given.isnull && !series.by_value) {
    auto* pointer = reinterpret_cast<varlena*>(DatumGetPointer(given.value));
    given.value = in_context(context_, [&] {
      const bool is_external = series.length == -1 && VARATT_IS_EXTERNAL(pointer);
      return is_external ? PointerGetDatum(detoast_external_attr(pointer))
                         : datumCopy(given.value, false, series.length);
    });
    bytes_ += datumGetSize(given.value, false, series.length);
  }
  series.set(size() - 1, given);
  bytes_ += sizeof(Datum);
}

void RecordWriter::add(const RecordReader& from, std::span<const uint32> chosen) {
  const std::span<Series* const> sources = from.records().series();
  auto* targets = make_array<Series*>(sources.size());
  const Row key = make_row(table_.width());
  for (const uint32 record : chosen) {
    begin(key, from.read_key(record, key).value_or(0));
    for (std::size_t place = 0; place < sources.size(); ++place) {
      const Series& source = *sources[place];
      if (targets[place] == nullptr) targets[place] = &records_->series_for(source.label, source.type);
      if (source.cell(record) == Cell::kValue) {
        put(*targets[place], {source.value(record), false});
      } else if (source.cell(record) != Cell::kAbsent) {
        targets[place]->set(size() - 1, source.cell(record));
      }
    }
  }
}

bool RecordWriter::is_full() const {
  return bytes_ >= (kind_ == RecordKind::kStep ? kGatheredBytesOfSteps : kGatheredBytes);
}

// About how many bytes each record takes in a batch.
std::span<uint32> RecordWriter::sizes() const {
  const std::span<const uint32> all = all_of(size());
  const std::span sizes(make_array<uint32>(size()), size());
  for (const Series* series : records_->series()) {
    const int width = series->by_value ? packed_width(*series, all) : 0;
    if (series->by_value && width == 0) continue;
    for (const uint32 record : all) {
      if (series->cell(record) != Cell::kValue) continue;
      sizes[record] += series->by_value ? width : datumGetSize(series->value(record), false, series->length);
    }
  }
  return sizes;
}

Batch RecordWriter::describe(Batch batch, std::span<const uint32> chosen) const {
  batch.first_slot = slots_[chosen.front()];
  batch.last_slot = slots_[chosen.back()];
  if (!is_ordered_by_time(kind_)) return batch;
  batch.first = PG_INT64_MAX;
  batch.last = PG_INT64_MIN;
  for (const uint32 record : chosen) {
    const int64 at = records_->number(Field::kAt, record, ticks(kNever));
    batch.first = std::min(batch.first, at);
    batch.last = std::max(batch.last, at);
  }
  return batch;
}

void RecordWriter::flush(int64 first, int64 last) {
  if (size() == 0) return;
  in_scratch(context_, [&] {
    const Batch common{kind_, mask_, first, last, has_keys_ ? table_.key.hashing(table_.oid) : kNoHashing};
    // A single-row write has nothing to sort or cut.
    if (size() == 1) return insert_batch(table_.oid, describe(common, std::array{0U}), *records_);
    // A plain write replaces its key's rank, and must not touch a row that another key's writer needs.
    const std::size_t most_records = kind_ == RecordKind::kRank ? 1 : kBatchRecords;
    const std::size_t most_bytes = std::max(kBatchBytes, kBatchBytesPerSeries * records_->series().size());
    const std::span<const uint32> bytes_of = sizes();
    BatchInserter inserter(table_.oid);
    MemoryContext scratch = make_context();
    for (std::span<const uint32> left = order_by_slot(slots_); !left.empty();) {
      std::size_t count = 1;
      for (std::size_t bytes = bytes_of[left.front()]; count < std::min(left.size(), most_records); ++count) {
        bytes += bytes_of[left[count]];
        if (bytes > most_bytes || range_of(slots_[left[count]]) != range_of(slots_[left.front()])) break;
      }
      const std::span<const uint32> chosen = std::exchange(left, left.subspan(count)).first(count);
      in_scratch(scratch, [&] { inserter.insert(describe(common, chosen), pack(*records_, chosen)); });
    }
    inserter.close();
  });
  records_ = nullptr;
  slots_.clear();
  bytes_ = 0;
  has_keys_ = false;
}

std::size_t BatchRewriter::filter(const Batch& batch, const RecordSet& records, Filter removes) {
  const RecordReader reader(table_, records);
  Vector<uint32> kept;
  for (uint32 record = 0; record < records.size(); ++record) {
    bool is_removed = false;
    removes(reader, record, is_removed);
    if (!is_removed) kept.push_back(record);
  }
  if (kept.size() < records.size()) replace(batch, reader, kept);
  return records.size() - kept.size();
}

void BatchRewriter::refile(const Batch& batch, const RecordSet& records) {
  replace(batch, RecordReader(table_, records), all_of(records.size()));
}

void BatchRewriter::replace(const Batch& batch, const RecordReader& records, std::span<const uint32> kept) {
  remove_batch(batch);
  if (kept.empty()) return;
  const bool is_same_part =
      is_ordered_by_time(batch.kind) || (batch.first == mixed_.first && batch.last == mixed_.last);
  if (batch.kind != mixed_.kind || batch.mask != mixed_.mask || !is_same_part) close();
  if (writer_ == nullptr) {
    mixed_ = batch;
    context_ = in_context(parent_, make_context);
    writer_ = in_context(context_, [&] { return make<RecordWriter>(table_, batch.kind, batch.mask); });
  }
  writer_->add(records, kept);
  if (writer_->is_full()) close();
}

void BatchRewriter::close() {
  if (writer_ == nullptr) return;
  std::exchange(writer_, nullptr)->flush(mixed_.first, mixed_.last);
  MemoryContextDelete(context_);
}

}  // namespace zipper
