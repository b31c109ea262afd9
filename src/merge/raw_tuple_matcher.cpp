#include "merge/raw_tuple_matcher.h"

namespace zipper {
namespace {

constexpr std::size_t kSmallBatch = std::max(128 * 1024, 2 * BLCKSZ);
// For each entry. With about that much, a batch brings several rows to each page that it visits.
constexpr std::size_t kLargeBatchBytes = 12;
// Bounds the number of rows in a batch.
constexpr std::size_t kUsualRowBytes = 64;
constexpr std::size_t kPrefetchDistance = 16;
constexpr int kRowStart = 128;
constexpr std::size_t kRowsPerStrayMatch = 32;

}  // namespace

Time sample_time(const PlainSource& source) {
  constexpr BlockNumber kSampledPages = 8;
  PageReader pages(source.relation, source.snapshot);
  std::optional<Time> time;
  const BlockNumber stride = std::max<BlockNumber>(source.blocks / kSampledPages, 1);
  for (uint64 block = 0; block < source.blocks && time != kNever; block += stride) {
    const std::span<const OffsetNumber> rows = pages.read(static_cast<BlockNumber>(block));
    if (rows.empty()) continue;
    HeapTupleData tuple = pages.tuple(rows.front());
    bool is_null = false;
    const Datum date = heap_getattr(&tuple, source.date_place + 1, RelationGetDescr(source.relation), &is_null);
    if (is_null) continue;
    const Time own = source.converter->time_in(date);
    time = time.value_or(own) == own ? own : kNever;
  }
  pages.close();
  return time.value_or(kNever);
}

RawTupleMatcher::RawTupleMatcher(const Table& table, std::span<Leaf* const> leaves, VersionHashTable hash_table,
                                 const FilterTask& task, RowMarks* rest, std::size_t memory)
    : table_(table),
      leaves_(leaves),
      hash_table_(hash_table),
      task_(task),
      source_(*task.plain_source),
      descriptor_(RelationGetDescr(source_.relation)),
      rest_(rest),
      pages_(source_.relation, source_.snapshot),
      stored_(leaves),
      shared_(source_),
      key_(make_row(table.width())),
      stored_row_(make_row(table.width())),
      row_{.row = make_row(table.width()), .at = task.rule.first_time()},
      // A quarter is left for the lists of its rows.
      large_batch_(std::clamp(std::min(memory / 4 * 3, hash_table.entries().size() * kLargeBatchBytes), kSmallBatch,
                              MaxAllocSize)) {
  for (int place = 0; place < descriptor_->natts; ++place) {
    const int column = source_.columns[place];
    if (column != kNoColumn && table.columns[column].kind == ColumnKind::kKey) key_places_.push_back(place);
  }
  for (const Leaf* leaf : leaves) is_alike_.push_back(shared_.fits(table, *leaf));
  allocate(kSmallBatch);
}

void RawTupleMatcher::allocate(std::size_t bytes) {
  if (waiting_ != nullptr) {
    pfree(batch_.data());
    pfree(waiting_);
  }
  batch_ = {static_cast<char*>(MemoryContextAlloc(context_, bytes)), bytes};
  waiting_ = static_cast<Waiting*>(MemoryContextAlloc(context_, bytes / kUsualRowBytes * sizeof(Waiting)));
}

void RawTupleMatcher::read(BlockRange range) {
  if (range.first == 0) note_full_scan(source_.relation, source_.snapshot);
  MemoryContext outer = MemoryContextSwitchTo(scratch_);
  for (BlockNumber block = range.first; block < range.end; ++block) {
    const std::span<const OffsetNumber> rows = pages_.read(block);
    note_rows_scanned(source_.relation, rows.size());
    for (const OffsetNumber offset : rows) add(pages_.tuple(offset));
  }
  MemoryContextSwitchTo(outer);
}

void RawTupleMatcher::read_again(BlockRange range) {
  MemoryContext outer = MemoryContextSwitchTo(scratch_);
  for (BlockNumber block = range.first; block < range.end; ++block) {
    const RowMarks left = std::exchange(rest_[block], {});
    for (const OffsetNumber offset : pages_.read(block)) {
      if (left.has(offset)) add(pages_.tuple(offset));
    }
  }
  MemoryContextSwitchTo(outer);
}

void RawTupleMatcher::add(HeapTupleData tuple) {
  for (const int place : key_places_) {
    const int column = source_.columns[place];
    key_.values[column] = heap_getattr(&tuple, place + 1, descriptor_, &key_.nulls[column]);
    if (key_.nulls[column]) return leave(tuple.t_self);
  }
  const auto hash = static_cast<uint32>(table_.key.hash(key_));
  if (!scratch_->isReset) MemoryContextReset(scratch_);

  const std::size_t bytes = sizeof(Copied) + MAXALIGN(tuple.t_len);
  if (used_ + bytes > batch_.size() || count_ == batch_.size() / kUsualRowBytes) compare_batch();
  const Waiting row = waiting_[count_++] = {hash, static_cast<uint32>(used_)};
  used_ += bytes;
  copy_of(row) = {tuple.t_self, static_cast<uint16>(tuple.t_len)};
  memcpy(copy_of(row).tuple(), tuple.t_data, tuple.t_len);
}

// Returns the rows that have an entry.
std::span<RawTupleMatcher::Waiting> RawTupleMatcher::look_up() {
  std::size_t found = 0;
  for (std::size_t index = 0; index < count_; ++index) {
    if (index + kPrefetchDistance < count_) hash_table_.prefetch(waiting_[index + kPrefetchDistance].entry);
    const Waiting row{hash_table_.guess(waiting_[index].entry), waiting_[index].position};
    if (row.entry == VersionHashTable::kNone) {
      leave(copy_of(row).tid);
    } else {
      waiting_[found++] = row;
    }
  }
  return {waiting_, found};
}

// A counting sort, by all but the lowest bits.
std::span<RawTupleMatcher::Waiting> RawTupleMatcher::in_table_order(std::span<const Waiting> rows) const {
  const std::size_t entries = hash_table_.entries().size();
  const std::size_t shift = std::bit_width(2 * entries / (rows.size() + 1));
  const std::size_t groups = (entries >> shift) + 1;
  auto* starts = make_array<uint32>(groups + 1);
  for (const Waiting row : rows) ++starts[(row.entry >> shift) + 1];
  for (std::size_t group = 1; group < groups; ++group) starts[group] += starts[group - 1];
  auto* sorted = static_cast<Waiting*>(MemoryContextAlloc(context_, rows.size_bytes()));
  for (const Waiting row : rows) sorted[starts[row.entry >> shift]++] = row;
  return {sorted, rows.size()};
}

void RawTupleMatcher::compare_batch() {
  const std::span<Waiting> rows = sorts_ ? in_table_order(look_up()) : look_up();
  const std::span<VersionHashTable::VersionRef> entries = hash_table_.entries();
  std::size_t turns = 0;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (sorts_ && index + kPrefetchDistance < rows.size()) {
      prefetch_bytes(&copy_of(rows[index + kPrefetchDistance]), 3 * kRowStart / 2);
      __builtin_prefetch(&entries[rows[index + kPrefetchDistance].entry]);
    }
    VersionHashTable::VersionRef& entry = entries[rows[index].entry];
    if (!stored_.is_on_page_of(entry)) {
      ++turns;
      stored_.turn_to(entry);
      for (const Waiting next : rows.subspan(index)) {
        if (!stored_.is_on_page_of(entries[next.entry])) break;
        prefetch_bytes(stored_.tuple(entries[next.entry]), kRowStart);
      }
    }
    Copied& row = copy_of(rows[index]);
    if (!sets_aside(row, entry)) leave(row.tid);
    if (!scratch_->isReset) MemoryContextReset(scratch_);
  }
  found_ += rows.size();
  found_none_ = rows.size() * kRowsPerStrayMatch <= count_;
  used_ = count_ = 0;
  if (sorts_) {
    pfree(rows.data());
  } else if (!found_none_ && 4 * turns > 3 * rows.size()) {
    sorts_ = true;
    allocate(large_batch_);
  }
}

// False if the rule does not admit it.
bool RawTupleMatcher::read_time(Copied& row) {
  if (source_.date_place == kNoColumn) return true;
  const NullableDatum date = shared_.date_of(row.whole());
  if (date.isnull) return false;
  if (std::exchange(last_date_, date.value) != date.value) row_.at = source_.converter->time_in(date.value);
  return task_.rule.admits(row_.at);
}

bool RawTupleMatcher::sets_aside(Copied& row, VersionHashTable::VersionRef& entry) {
  if (!task_.may_set_aside(entry) || !read_time(row)) return false;
  const bool is_identical = has_same_bytes(row, entry);
  if (!is_identical && !has_same_values(row, entry)) return false;
  Assert(!task_.rule.has_own_times() || (task_.reports_set_aside && task_.reports_outlines));
  if (task_.reports_set_aside) {
    Period period{};
    if (is_identical && task_.reports_outlines) {
      stored_.read_outline(entry, row_.row);
      period = table_.period(row_.row);
      if (task_.rule.has_own_times() && !period.contains(row_.at)) return false;
    } else if (!is_identical) {
      period = table_.period(stored_row_);
    }
    row_.position = position_of(row.tid);
    const bool leaves_values_out = !is_identical && task_.rule.leaves_values_out(row_.row);
    task_.results->set_aside(row_, {entry.place(), period.start, entry.is_set_aside, leaves_values_out});
  }
  ++matched_.rows;
  if (!entry.is_set_aside) ++matched_.keys;
  entry.is_set_aside = true;
  return true;
}

bool RawTupleMatcher::has_same_bytes(Copied& row, const VersionHashTable::VersionRef& entry) const {
  const HeapTupleData version{stored_.length(entry), {}, InvalidOid, stored_.tuple(entry)};
  return is_alike_[entry.leaf] && shared_.are_same(row.whole(), version, !task_.rule.heeds_nulls());
}

bool RawTupleMatcher::has_same_values(Copied& row, const VersionHashTable::VersionRef& entry) {
  deform_fields(row.tuple(), shared_.fields(), descriptor_, row_.row);
  leaves_[entry.leaf]->deform(stored_.tuple(entry), stored_row_);
  const auto is_same = [&](const Column& column) { return column.same(row_.row, stored_row_); };
  return std::ranges::all_of(table_.key.columns(), is_same) && task_.rule.holds(row_.row, row_.at, stored_row_);
}

RawTupleMatcher::Matched RawTupleMatcher::finish() {
  in_context(scratch_, [&] { compare_batch(); });
  pages_.close();
  stored_.close();
  MemoryContextDelete(context_);
  return matched_;
}

}  // namespace zipper
