#include "merge/version_hash_table.h"

namespace zipper {

void VersionHashTable::fill_slots() const {
  constexpr std::size_t kPrefetchDistance = 16;
  // A probe ends at an empty slot, so there must be one.
  Assert(entries_.size() < slots_.size());
  for (std::size_t index = 0; index < entries_.size(); ++index) {
    CHECK_FOR_INTERRUPTS();
    if (index + kPrefetchDistance < entries_.size()) prefetch(entries_[index + kPrefetchDistance].hash);
    const uint32 hash = entries_[index].hash;
    std::size_t slot = home_of(hash);
    while (slots_[slot] != 0) slot = next_slot(slot);
    slots_[slot] = hash << index_bits_ | static_cast<uint32>(index + 1);
  }
}

void VersionReader::close() {
  if (BufferIsValid(buffer_)) ReleaseBuffer(buffer_);
}

// The snapshot keeps the row under its line pointer. Pruning moves rows within their page, but starts only while
// nobody else has a pin on it. So it is enough to wait, by taking the lock once, for any that began before our pin.
void VersionReader::turn_to(const VersionHashTable::VersionRef& entry) {
  CHECK_FOR_INTERRUPTS();
  buffer_ = ReleaseAndReadBuffer(buffer_, leaves_[entry.leaf]->relation(), entry.block);
  LockBuffer(buffer_, BUFFER_LOCK_SHARE);
  LockBuffer(buffer_, BUFFER_LOCK_UNLOCK);
  page_ = BufferGetPage(buffer_);
  block_ = entry.block;
  leaf_ = entry.leaf;
}

}  // namespace zipper
