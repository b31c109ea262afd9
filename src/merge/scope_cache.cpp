#include "merge/scope_cache.h"

namespace zipper {
namespace {

constexpr std::size_t kSlots = std::size_t{1} << 15;
constexpr std::size_t kMostKeyBytes = std::size_t{2} << 20;

}  // namespace

// Scopes that all hash alike have to be searched one by one, so only one of those is kept.
std::span<ScopeCache::Slot> ScopeCache::make_slots(const Table& table) {
  const std::size_t count = table.key.hashes_well() ? kSlots : 2;
  return {make_array<Slot>(count), count};
}

ScopeCache::ScopeCache(const Table& table, KeyMask scope) : table_(table), scope_(scope), slots_(make_slots(table)) {
  table.key.for_each(scope, [&](const KeyColumn& column) { width_ = std::max(width_, column.index + 1); });
}

// The scope's slot, or the empty one that it would take.
ScopeCache::Slot& ScopeCache::find(Row key, uint64 hash) const {
  const std::size_t mask = slots_.size() - 1;
  std::size_t place = hash & mask;
  while (slots_[place].key && (slots_[place].hash != hash || !table_.key.equal(slots_[place].key, key, scope_)))
    place = (place + 1) & mask;
  return slots_[place];
}

bool ScopeCache::add(Row key, Time at) {
  if (last_ != nullptr && last_->at == at && table_.key.equal(last_->key, key, scope_)) return false;
  const uint64 hash = table_.key.hash(key, scope_);
  Slot* slot = &find(key, hash);
  last_ = slot;
  if (slot->key) return std::exchange(slot->at, at) != at;
  if (count_ == slots_.size() / 2 || MemoryContextMemAllocated(keys_, false) > kMostKeyBytes) {
    std::ranges::fill(slots_, Slot{});
    MemoryContextReset(keys_);
    count_ = 0;
    has_forgotten_ = true;
    last_ = slot = &find(key, hash);
  }
  in_context(keys_, [&] {
    *slot = {hash, at, make_row(width_)};
    table_.key.for_each(scope_, [&](const KeyColumn& column) { slot->key.set(column.index, column.clone(key)); });
  });
  ++count_;
  return true;
}

}  // namespace zipper
