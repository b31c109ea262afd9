#include "merge/unchanged_filter.h"

#include "merge/raw_tuple_matcher.h"
#include "merge/skipped_rows.h"
#include "store/scan.h"

namespace zipper {
namespace {

constexpr std::size_t kPrefetchDistance = 16;
constexpr int kRowStart = 256;
constexpr int kSpoolKilobytes = 64;
constexpr BlockNumber kPagesAtOnce = 16;

// The last quarter of a merge's memory is for sorting the rows that pass the filter.
std::size_t filter_memory() { return bulk_memory() / 4 * 3; }
// What is kept back for gathering the rows of a source in no order.
std::size_t least_spare_memory() { return bulk_memory() / 32; }
std::size_t capacity_beside(std::size_t bytes) {
  return std::min<std::size_t>((filter_memory() - least_spare_memory() - bytes) / VersionHashTable::kBytesPerEntry,
                               PG_INT32_MAX);
}

}  // namespace

UnchangedFilter::UnchangedFilter(Store& store, Snapshot snapshot, const FilterTask& task, const RowDetails& details)
    : table_(store.table()),
      leaves_(store.all_leaves()),
      task_(task),
      details_(details),
      stored_(make_row(table_.width())),
      reader_(leaves_) {
  if (marks_bytes() > filter_memory() / 3) task_.plain_source = nullptr;
  capacity_ = capacity_beside(marks_bytes());
  spools_.push_back(nullptr);
  describe_waiting_rows();
  list_versions(store, snapshot);
}

void UnchangedFilter::describe_waiting_rows() {
  const int width = table_.width();
  constexpr std::array<Oid, kDetails + 1> kTypes{INT8OID, INT8OID, BOOLOID, BYTEAOID};
  packed_descriptor_ = CreateTemplateTupleDesc(width + kDetails + (details_.exist() ? 1 : 0));
  for (int column = 0; column < packed_descriptor_->natts; ++column) {
    const auto number = static_cast<AttrNumber>(column + 1);
    if (column < width) TupleDescCopyEntry(packed_descriptor_, number, table_.descriptor, number);
    if (column >= width) TupleDescInitEntry(packed_descriptor_, number, nullptr, kTypes.at(column - width), -1, 0);
  }
  packed_ = make_row(packed_descriptor_->natts);
  initStringInfo(&packed_details_);
}

std::size_t UnchangedFilter::marks_bytes() const {
  return task_.plain_source != nullptr ? task_.plain_source->blocks * sizeof(RowMarks) : 0;
}

std::size_t UnchangedFilter::spare_memory() const {
  const std::size_t used =
      allocated_ * sizeof(VersionRef) + VersionHashTable::slots_for(count_) * sizeof(uint32) + marks_bytes();
  return std::max(filter_memory() - std::min(used, filter_memory()), least_spare_memory());
}

void UnchangedFilter::build_hash_table() {
  hash_table_ = {{entries_, count_},
                 in_context(context_, [&] { return make_array<uint32>(VersionHashTable::slots_for(count_)); })};
  hash_table_.fill_slots();
}

// A source in the table's order is read once in all, and any other once for each part of the entries.
void UnchangedFilter::match_raw_tuples(bool to_end) {
  const PlainSource& source = *task_.plain_source;
  if (rest_ == nullptr) rest_ = in_context(context_, [&] { return make_array<RowMarks>(source.blocks); });
  RawTupleMatcher matcher(table_, leaves_, hash_table_, task_, rest_, spare_memory());
  BlockNumber block = resume_at_;
  do {
    const BlockRange range{block, block + std::min(kPagesAtOnce, source.blocks - block)};
    block < first_unread_ ? matcher.read_again(range) : matcher.read(range);
    block = range.end;
  } while (block < source.blocks && (to_end || !matcher.has_passed_hash_table()));
  first_unread_ = std::max(first_unread_, block);
  if (block < source.blocks) resume_at_ = block - std::min(block, 3 * kPagesAtOnce);
  const RawTupleMatcher::Matched matched = matcher.finish();
  matched_ += matched.rows;
  set_aside_ += matched.keys;
}

void UnchangedFilter::spill(bool is_last) {
  if (task_.plain_source != nullptr) {
    build_hash_table();
    match_raw_tuples(is_last);
    pfree(hash_table_.slots());
  }
  if (overflow_ == nullptr) overflow_ = in_context(context_, [] { return BufFileCreateTemp(false); });
  BufFileWrite(overflow_, entries_, std::exchange(count_, 0) * sizeof(VersionRef));
}

void UnchangedFilter::list_versions(Store& store, Snapshot snapshot) {
  const Time at = task_.rule.at();
  const auto list = [&](const StoredVersion& version) {
    if (version.period.contains(at)) note(version);
    if (task_.misses_just_ended && version.period.end == at) task_.results->missing(version.row, kNoPlace);
  };
  if (task_.skipped != nullptr) {
    task_.skipped->for_each_other(store, snapshot, list);
  } else {
    scan_versions_from(store, snapshot, task_.misses_just_ended ? at : at + 1, list);
  }
  if (overflow_ != nullptr) {
    spill(true);
    // The batches get a margin, as a hash does not split evenly.
    while (spools_.size() * (capacity_ - capacity_ / 16) < static_cast<std::size_t>(total_)) {
      spools_.push_back(nullptr);
    }
  }
  begin_batch(0);
  if (overflow_ == nullptr && task_.plain_source != nullptr) match_raw_tuples(true);
}

void UnchangedFilter::append(const VersionRef& entry) {
  if (count_ == allocated_) {
    allocated_ =
        count_ < capacity_ ? std::min(std::max<std::size_t>(2 * count_, 1024), capacity_) : count_ + count_ / 8;
    void* grown = entries_ == nullptr ? MemoryContextAllocHuge(context_, allocated_ * sizeof(VersionRef))
                                      : repalloc_huge(entries_, allocated_ * sizeof(VersionRef));
    entries_ = static_cast<VersionRef*>(grown);
  }
  Assert(count_ < allocated_);
  entries_[count_++] = entry;
}

void UnchangedFilter::note(const StoredVersion& version) {
  if (count_ == capacity_) spill(false);
  // A scan takes partitions in the order of their bounds, which need not be that of the leaves.
  while (leaves_[scanning_] != version.leaf) scanning_ = static_cast<uint16>((scanning_ + 1U) % leaves_.size());
  append(VersionHashTable::entry_of(table_, version, scanning_, !task_.rule.admits(version.period)));
  ++total_;
}

void UnchangedFilter::begin_batch(std::size_t batch) {
  if (overflow_ != nullptr) {
    count_ = 0;
    if (BufFileSeek(overflow_, 0, 0, SEEK_SET) != 0) elog(ERROR, "could not seek in a temporary file");
    std::array<VersionRef, 512> chunk{};
    for (int64 left = total_; left > 0; left -= std::ssize(chunk)) {
      CHECK_FOR_INTERRUPTS();
      const std::span part(chunk.data(), std::min<std::size_t>(left, chunk.size()));
      compat::read_exactly(overflow_, part.data(), part.size_bytes());
      for (const VersionRef& entry : part) {
        if (batch_of(entry.hash) == batch) append(entry);
      }
    }
  }
  build_hash_table();
  hint_.restart();
}

void UnchangedFilter::fetch(const VersionRef& entry) {
  if (!reader_.is_on_page_of(entry)) {
    reader_.turn_to(entry);
    if (hint_.leads_to(&entry - entries_)) prefetch_bytes(reader_.page(), BLCKSZ);
  }
  leaves_[entry.leaf]->deform(reader_.tuple(entry), stored_);
}

bool UnchangedFilter::holds(const VersionRef& entry, Row row) {
  fetch(entry);
  return table_.key.equal(row, stored_);
}

UnchangedFilter::VersionRef* UnchangedFilter::find_nearby(Row row, uint32 hash) {
  const std::size_t expected = hint_.expected();
  const std::size_t end = std::min(count_, expected + ProbeHint::kNearby);
  for (std::size_t index = expected; index < end; ++index) {
    if (entries_[index].hash == hash && holds(entries_[index], row)) return &entries_[index];
  }
  for (std::size_t index = expected; index-- > expected - std::min(expected, ProbeHint::kNearby);) {
    if (entries_[index].hash == hash && holds(entries_[index], row)) return &entries_[index];
  }
  return nullptr;
}

UnchangedFilter::VersionRef* UnchangedFilter::find(Row row, uint32 hash) {
  if (VersionRef* entry = hint_.is_followed() ? find_nearby(row, hash) : nullptr) {
    hint_.found_nearby(entry - entries_);
    return entry;
  }
  const uint32 index =
      hash_table_.find(hash, [&](uint32 other) { return entries_[other].hash == hash && holds(entries_[other], row); });
  if (index == VersionHashTable::kNone) return nullptr;
  hint_.found_by_hash(index);
  return &entries_[index];
}

void UnchangedFilter::compare(const SourceRow& row, uint32 hash, bool is_offered) {
  FilterResults& results = *task_.results;
  VersionRef* entry = find(row.row, hash);
  if (entry != nullptr && is_offered && task_.may_set_aside(*entry) && task_.rule.holds(row.row, row.at, stored_)) {
    if (task_.reports_set_aside)
      results.set_aside(row, {entry->place(), table_.period(stored_).start, entry->is_set_aside,
                              task_.rule.leaves_values_out(row.row)});
    if (!entry->is_set_aside) ++set_aside_;
    entry->is_set_aside = true;
    return;
  }
  if (entry != nullptr) {
    if (entry->is_set_aside) results.contested(stored_, entry->place());
    entry->is_set_aside = false;
    entry->is_passed = true;
  }
  if (is_offered) results.changed(row, entry != nullptr ? entry->place() : kNoPlace);
}

// The result lasts until the next call.
Row UnchangedFilter::pack(const SourceRow& row, bool is_offered) {
  const int width = table_.width();
  std::copy_n(row.row.values, width, packed_.values);
  std::copy_n(row.row.nulls, width, packed_.nulls);
  packed_.set(width + kAt, bigint_value(ticks(row.at)));
  packed_.set(width + kPosition, bigint_value(row.position));
  packed_.set(width + kIsOffered, not_null(BoolGetDatum(is_offered)));
  if (!details_.exist()) return packed_;
  packed_details_.len = VARHDRSZ;
  if (is_offered) details_.write(row, &packed_details_);
  SET_VARSIZE(packed_details_.data, packed_details_.len);
  packed_.set(width + kDetails, not_null(PointerGetDatum(packed_details_.data)));
  return packed_;
}

void UnchangedFilter::compare_packed(Row packed, uint32 hash) {
  const Datum* extras = packed.values + table_.width();
  const bool is_offered = DatumGetBool(extras[kIsOffered]);
  SourceRow row{.row = packed, .at = Time{DatumGetInt64(extras[kAt])}, .position = DatumGetInt64(extras[kPosition])};
  if (is_offered && details_.exist()) details_.read(VARDATA_ANY(DatumGetPointer(extras[kDetails])), row);
  compare(row, hash, is_offered);
}

void UnchangedFilter::wait(Row packed, uint32 hash) {
  HeapTuple copy =
      in_context(waiting_rows_, [&] { return heap_form_tuple(packed_descriptor_, packed.values, packed.nulls); });
  waiting_.push_back({hash, 0, copy});
  waiting_bytes_ += GetMemoryChunkSpace(copy) + 2 * sizeof(Waiting);
  if (waiting_bytes_ >= std::min(spare_memory(), bulk_memory() / 4)) compare_waiting();
}

void UnchangedFilter::compare_waiting() {
  const std::size_t count = waiting_.size();
  for (std::size_t index = 0; index < count; ++index) {
    if (index + kPrefetchDistance < count) hash_table_.prefetch(waiting_[index + kPrefetchDistance].hash);
    const uint32 entry = hash_table_.guess(waiting_[index].hash);
    waiting_[index].entry = entry == VersionHashTable::kNone ? 0 : entry;
  }
  std::ranges::sort(waiting_, {}, [](const Waiting& row) { return row.entry; });

  MemoryContext scratch = make_context();
  const Row row = make_row(packed_descriptor_->natts);
  for (std::size_t index = 0; index < count; ++index) {
    if (index + kPrefetchDistance < count) prefetch_bytes(waiting_[index + kPrefetchDistance].row, kRowStart);
    in_scratch(scratch, [&] {
      heap_deform_tuple(waiting_[index].row, packed_descriptor_, row.values, row.nulls);
      hint_.jump_to(waiting_[index].entry);
      compare_packed(row, waiting_[index].hash);
    });
  }
  MemoryContextDelete(scratch);
  MemoryContextReset(waiting_rows_);
  waiting_.clear();
  waiting_bytes_ = 0;
  if (count > 0) hint_.give_up();
}

void UnchangedFilter::add(const SourceRow& row, bool is_offered) {
  const auto hash = static_cast<uint32>(table_.key.hash(row.row));
  const std::size_t batch = overflow_ != nullptr ? batch_of(hash) : 0;
  if (batch == 0) return hint_.is_lost() ? wait(pack(row, is_offered), hash) : compare(row, hash, is_offered);
  Tuplestorestate*& spool = spools_[batch];
  if (spool == nullptr)
    spool = in_context(context_, [] { return tuplestore_begin_heap(false, false, kSpoolKilobytes); });
  const Row packed = pack(row, is_offered);
  tuplestore_putvalues(spool, packed_descriptor_, packed.values, packed.nulls);
}

void UnchangedFilter::note_key(Row key) {
  const Row bare = make_row(table_.width());
  for (const KeyColumn& column : table_.key.columns()) bare.set(column.index, key.get(column.index));
  add({.row = bare, .at = kNever}, false);
}

void UnchangedFilter::end_batch(bool reports_missing) {
  compare_waiting();
  const Row outline = make_row(table_.width());
  for (const VersionRef& entry : reports_missing ? hash_table_.entries() : std::span<VersionRef>()) {
    if (entry.is_set_aside || entry.is_passed) continue;
    in_context(scratch_, [&] {
      reader_.read_outline(entry, outline);
      task_.results->missing(outline, entry.place());
    });
    if (!scratch_->isReset) MemoryContextReset(scratch_);
  }
  pfree(hash_table_.slots());
}

void UnchangedFilter::take_spooled(Tuplestorestate* spool) {
  if (spool == nullptr) return;
  TupleTableSlot* slot = MakeSingleTupleTableSlot(packed_descriptor_, &TTSOpsMinimalTuple);
  while (tuplestore_gettupleslot(spool, true, false, slot)) {
    in_scratch(scratch_, [&] {
      const Row packed = row_of(slot);
      const auto hash = static_cast<uint32>(table_.key.hash(packed));
      hint_.is_lost() ? wait(packed, hash) : compare_packed(packed, hash);
    });
  }
  ExecDropSingleTupleTableSlot(slot);
  tuplestore_end(spool);
}

void UnchangedFilter::finish(bool reports_missing) {
  Assert(overflow_ != nullptr || spools_.size() == 1);
  end_batch(reports_missing);
  for (std::size_t batch = 1; batch < spools_.size(); ++batch) {
    begin_batch(batch);
    take_spooled(spools_[batch]);
    end_batch(reports_missing);
  }
  reader_.close();
  if (overflow_ != nullptr) BufFileClose(overflow_);
  MemoryContextDelete(context_);
}

}  // namespace zipper
