#include "evidence/key_times.h"

extern "C" {
#include <lib/bloomfilter.h>
}

namespace zipper {
namespace {

constexpr int64 kNoEntry = -1;
constexpr std::size_t kFirstBuckets = 256;
constexpr std::size_t kFewKeys = 4096;
// A megabyte for this many keys makes it set two bits for each.
constexpr int64 kFilterKeys = 3'000'000;
constexpr int kFilterKilobytes = 1024;

// For the log's tail, and as much again for the buckets.
std::size_t budget() { return std::min(bulk_memory(), MaxAllocSize / 2) / 2; }

}  // namespace

void KeyTimes::add(KeyMask mask, Row key, Time time) {
  if (buckets_.empty()) {
    in_context(context_, [&] { initStringInfo(&tail_); });
    rehash(kFirstBuckets);
    if (!table_.key.hashes_well()) comparing_ = in_context(context_, make_context);
  }
  if (std::ranges::find(masks_, mask) == masks_.end()) masks_.push_back(mask);
  if (file_ == nullptr && ++entries_ > buckets_.size()) rehash(buckets_.size() * 2);

  Entry entry{kNoEntry, table_.key.hash(key, mask), time, mask, 0};
  table_.key.for_each(mask, [&](const KeyColumn& column) {
    entry.size +=
        static_cast<int32>(datumEstimateSpace(key.values[column.index], false, column.by_value, column.length));
  });
  if (tail_.len + sizeof(entry) + entry.size >= budget()) spill();
  if (comparing_ != nullptr) positions_.push_back(spilled_ + tail_.len);
  entry.previous = std::exchange(bucket(entry.hash), spilled_ + tail_.len);
  appendBinaryStringInfo(&tail_, reinterpret_cast<const char*>(&entry), sizeof(entry));
  enlargeStringInfo(&tail_, entry.size);
  char* end = tail_.data + tail_.len;
  table_.key.for_each(mask, [&](const KeyColumn& column) {
    datumSerialize(key.values[column.index], false, column.by_value, column.length, &end);
  });
  tail_.len += entry.size;
}

void KeyTimes::rehash(std::size_t buckets) {
  if (!buckets_.empty()) pfree(buckets_.data());
  buckets_ = {in_context(context_, [&] { return make_array<int64>(buckets); }), buckets};
  std::ranges::fill(buckets_, kNoEntry);
  Entry entry{};
  for (int position = 0; position < tail_.len; position += static_cast<int>(sizeof(entry)) + entry.size) {
    memcpy(&entry, tail_.data + position, sizeof(entry));
    entry.previous = std::exchange(bucket(entry.hash), position);
    memcpy(tail_.data + position, &entry, sizeof(entry));
  }
}

void KeyTimes::spill() {
  if (file_ == nullptr) {
    // Links in the file cannot change, so this is the last chance to add buckets.
    rehash(std::bit_floor(budget() / sizeof(int64)));
    file_ = in_context(context_, [] { return BufFileCreateTemp(false); });
  }
  if (BufFileSeek(file_, 0, spilled_, SEEK_SET) != 0) elog(ERROR, "could not seek in a temporary file");
  BufFileWrite(file_, tail_.data, tail_.len);
  spilled_ += tail_.len;
  resetStringInfo(&tail_);
}

void KeyTimes::read(int64 position, void* into, std::size_t bytes) {
  if (position >= spilled_) {
    memcpy(into, tail_.data + (position - spilled_), bytes);
    return;
  }
  if (BufFileSeek(file_, 0, position, SEEK_SET) != 0) elog(ERROR, "could not seek in a temporary file");
  compat::read_exactly(file_, into, bytes);
}

Row KeyTimes::read_key(const Entry& entry, int64 position) {
  char* bytes = static_cast<char*>(palloc(entry.size));
  read(position + static_cast<int64>(sizeof(entry)), bytes, entry.size);
  const Row stored = make_row(table_.width());
  table_.key.for_each(entry.mask, [&](const KeyColumn& column) {
    stored.values[column.index] = datumRestore(&bytes, &stored.nulls[column.index]);
  });
  return stored;
}

KeyTimes::Entry KeyTimes::read_entry(int64 position) {
  Entry entry{};
  read(position, &entry, sizeof(entry));
  return entry;
}

void KeyTimes::find(Row key, Time after, Vector<Time>& times) {
  for (const KeyMask mask : masks_) {
    comparing_ != nullptr ? find_by_order(mask, key, after, times) : find_by_hash(mask, key, after, times);
  }
}

void KeyTimes::find_by_hash(KeyMask mask, Row key, Time after, Vector<Time>& times) {
  const uint64 hash = table_.key.hash(key, mask);
  Entry entry{};
  for (int64 position = bucket(hash); position != kNoEntry; position = entry.previous) {
    CHECK_FOR_INTERRUPTS();
    entry = read_entry(position);
    if (entry.hash == hash && entry.mask == mask && entry.time > after &&
        table_.key.equal(key, read_key(entry, position), mask)) {
      times.push_back(entry.time);
    }
  }
}

// By the mask first, and then by the columns that it names.
int KeyTimes::compare(int64 position, KeyMask mask, Row key) {
  CHECK_FOR_INTERRUPTS();
  const Entry entry = read_entry(position);
  if (entry.mask != mask) return entry.mask < mask ? -1 : 1;
  return in_context(comparing_, [&] { return table_.key.compare(read_key(entry, position), key, mask); });
}

void KeyTimes::sort_new_entries() {
  const auto sorted = [&] { return run_ends_.empty() ? 0 : run_ends_.back(); };
  if (sorted() == positions_.size()) return;
  while (!run_ends_.empty()) {
    const std::size_t last_start = run_ends_.size() > 1 ? run_ends_[run_ends_.size() - 2] : 0;
    if (sorted() - last_start >= 2 * (positions_.size() - sorted())) break;
    run_ends_.truncate(run_ends_.size() - 1);
  }
  std::sort(positions_.begin() + sorted(), positions_.end(), [&](int64 left, int64 right) {
    MemoryContextReset(comparing_);
    const Entry entry = read_entry(right);
    return compare(left, entry.mask, in_context(comparing_, [&] { return read_key(entry, right); })) < 0;
  });
  run_ends_.push_back(positions_.size());
}

void KeyTimes::find_by_order(KeyMask mask, Row key, Time after, Vector<Time>& times) {
  sort_new_entries();
  const auto order = [&](int64 position) {
    MemoryContextReset(comparing_);
    return compare(position, mask, key);
  };
  std::size_t start = 0;
  for (const std::size_t end : run_ends_) {
    const std::span<const int64> run(positions_.data() + start, end - start);
    for (auto found = std::ranges::lower_bound(run, 0, {}, order); found != run.end() && order(*found) == 0; ++found) {
      if (const Time time = read_entry(*found).time; time > after) times.push_back(time);
    }
    start = end;
  }
}

void KeyTimes::for_each(Callback<Time, Row> visit) {
  MemoryContext scratch = make_context();
  Entry entry{};
  for (int64 position = 0; position < spilled_ + tail_.len;
       position += static_cast<int64>(sizeof(entry)) + entry.size) {
    read(position, &entry, sizeof(entry));
    in_scratch(scratch, [&] { visit(entry.time, read_key(entry, position)); });
  }
  MemoryContextDelete(scratch);
}

void KeyTimes::close() {
  if (file_ != nullptr) BufFileClose(file_);
  file_ = nullptr;
}

void KeyFilter::add(uint64 hash) {
  if (many_ == nullptr && few_.size() < kFewKeys) {
    few_.push_back(hash);
    is_sorted_ = false;
    return;
  }
  if (many_ == nullptr) {
    many_ = in_context(context_, [] { return bloom_create(kFilterKeys, kFilterKilobytes, 0); });
    for (const uint64 earlier : few_) add(earlier);
  }
  bloom_add_element(many_, reinterpret_cast<unsigned char*>(&hash), sizeof(hash));
}

bool KeyFilter::may_hold(uint64 hash) const {
  if (many_ != nullptr) return !bloom_lacks_element(many_, reinterpret_cast<unsigned char*>(&hash), sizeof(hash));
  if (!std::exchange(is_sorted_, true)) std::ranges::sort(few_);
  return std::ranges::binary_search(few_, hash);
}

}  // namespace zipper
