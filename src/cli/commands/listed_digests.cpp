#include "cli/commands/listed_digests.h"

#include <algorithm>
#include <bit>
#include <climits>
#include <cstring>
#include <exception>

namespace zipper::cli {
namespace {

// An update moves a row within its page, which holds up to about this many.
constexpr std::size_t kNearby = 128;
constexpr std::size_t kMaxMissesInARow = 32;
constexpr std::size_t kFreeMisses = 256;
constexpr std::size_t kFindsPerMiss = 16;
constexpr std::size_t kPrefetchDistance = 16;
constexpr std::size_t kNone = SIZE_MAX;

}  // namespace

// The next file, or a rollback, needs the connection.
ListedDigests::~ListedDigests() {
  try {
    while (!is_complete_ && !database_.next_copied().empty()) {
    }
  } catch (const std::exception&) {
    // Another error is on its way.
  }
}

void ListedDigests::add(std::string_view message) {
  is_complete_ = message.empty();
  for (core::Digest digest{}; message.size() >= sizeof digest; message.remove_prefix(sizeof digest)) {
    std::memcpy(&digest, message.data(), sizeof digest);
    digests_.push_back(digest);
  }
  count_ = digests_.size();
  marks_.resize((count_ + CHAR_BIT - 1) / CHAR_BIT);
}

void ListedDigests::await_all() {
  while (!is_complete_) add(database_.next_copied());
}

void ListedDigests::take_arrived() {
  while (!is_complete_) {
    const std::optional<std::string_view> message = database_.next_copied_if_ready();
    if (!message) return;
    add(*message);
  }
}

std::size_t ListedDigests::find_nearby(const core::Digest& digest) const {
  const auto first = digests_.begin() + (expected_ - std::min(expected_, kNearby));
  const auto last = digests_.begin() + std::min(count_, expected_ + kNearby);
  const auto found = std::find(first, last, digest);
  return found == last ? kNone : found - digests_.begin();
}

// After a miss. The new keys at the end of a file are all misses, but leave little to find.
bool ListedDigests::needs_hash_table() {
  ++misses_;
  if (++misses_in_a_row_ <= kMaxMissesInARow && misses_ <= kFreeMisses + found_ / kFindsPerMiss) return false;
  await_all();
  return found_ + count_ / kFindsPerMiss < count_;
}

void ListedDigests::build_hash_table() {
  slots_.resize(std::bit_ceil(count_ + count_ / 2 + 1));
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t index = 0; index < std::min<std::size_t>(count_, UINT32_MAX); ++index) {
    if (index + kPrefetchDistance < count_) __builtin_prefetch(&slots_[digests_[index + kPrefetchDistance].low & mask]);
    if (digests_[index] == core::kNoDigest) continue;
    std::size_t slot = digests_[index].low & mask;
    while (slots_[slot] != 0) slot = (slot + 1) & mask;
    slots_[slot] = index + 1;
  }
}

void ListedDigests::prefetch(std::span<const core::Digest> digests) const {
  const std::size_t mask = slots_.size() - 1;
  for (const core::Digest& digest : digests) __builtin_prefetch(&slots_[digest.low & mask]);
  for (const core::Digest& digest : digests) {
    for (std::size_t slot = digest.low & mask; slots_[slot] != 0; slot = (slot + 1) & mask) {
      __builtin_prefetch(&digests_[slots_[slot] - 1]);
    }
  }
}

std::size_t ListedDigests::find_by_hash(const core::Digest& digest) const {
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t slot = digest.low & mask; slots_[slot] != 0; slot = (slot + 1) & mask) {
    if (digests_[slots_[slot] - 1] == digest) return slots_[slot] - 1;
  }
  return kNone;
}

bool ListedDigests::mark(const core::Digest& digest) {
  while (!is_complete_ && count_ < expected_ + kNearby) add(database_.next_copied());

  std::size_t index = expected_;
  if (is_unordered() || index == count_ || digests_[index] != digest) {
    if (slots_.empty() && (index = find_nearby(digest)) == kNone && needs_hash_table()) build_hash_table();
    if (!slots_.empty()) index = find_by_hash(digest);
    if (index == kNone) return false;
  }
  marks_[index / CHAR_BIT] |= static_cast<char>(1U << index % CHAR_BIT);
  ++found_;
  expected_ = index + 1;
  misses_in_a_row_ = 0;
  return true;
}

}  // namespace zipper::cli
