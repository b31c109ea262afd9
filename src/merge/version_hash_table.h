// Where the versions in force lie, by the hashes of their keys. It is the build side of UnchangedFilter.
#pragma once

#include "store/store.h"

namespace zipper {

// Where a version lies: the number of its leaf, its block and its offset.
enum class VersionPlace : uint64 {};
inline constexpr VersionPlace kNoPlace{0};

class VersionHashTable {
 public:
  static constexpr int kOffsetBits = 13;
  struct VersionRef {
    uint32 hash;
    BlockNumber block;
    OffsetNumber offset : kOffsetBits;
    // Whether all of the key's rows so far have been set aside, and whether any has been handed on.
    bool is_set_aside : 1;
    bool is_passed : 1;
    // No row can repeat this version.
    bool is_barred : 1;
    uint16 leaf;

    VersionPlace place() const { return VersionPlace{(uint64{leaf} << 32 | block) << kOffsetBits | offset}; }
  };
  static constexpr uint32 kNone = PG_UINT32_MAX;
  static constexpr std::size_t kBytesPerEntry = sizeof(VersionRef) + 3 * sizeof(uint32) / 2;
  static constexpr std::size_t slots_for(std::size_t entries) { return entries * 3 / 2 + 1; }

  static VersionRef entry_of(const Table& table, const StoredVersion& version, std::size_t leaf, bool is_barred) {
    return {static_cast<uint32>(table.key.hash(version.row)),
            ItemPointerGetBlockNumberNoCheck(&version.tid),
            version.tid.ip_posid,
            false,
            false,
            is_barred,
            static_cast<uint16>(leaf)};
  }
  // It has only the place.
  static VersionRef entry_at(VersionPlace place) {
    const auto bits = static_cast<uint64>(place);
    VersionRef entry{};
    entry.offset = bits % (1U << kOffsetBits);
    entry.block = static_cast<BlockNumber>(bits >> kOffsetBits);
    entry.leaf = static_cast<uint16>(bits >> (kOffsetBits + 32));
    return entry;
  }

  VersionHashTable() = default;
  // The entries are mostly in the table's order. `slots` has room for slots_for() them.
  VersionHashTable(std::span<VersionRef> entries, uint32* slots)
      : entries_(entries), slots_(slots, slots_for(entries.size())), index_bits_(std::bit_width(entries.size())) {}
  // Call it once, on slots that are all zero.
  void fill_slots() const;

  std::span<VersionRef> entries() const { return entries_; }
  uint32* slots() const { return slots_.data(); }

  void prefetch(uint32 hash) const { __builtin_prefetch(&slots_[home_of(hash)]); }
  // The index of the first entry that may have this hash and that `fits` accepts, or kNone.
  template <typename Fits>
  uint32 find(uint32 hash, const Fits& fits) const {
    for (std::size_t slot = home_of(hash); slots_[slot] != 0; slot = next_slot(slot)) {
      const uint32 index = (slots_[slot] ^ hash << index_bits_) - 1;
      if (index < entries_.size() && fits(index)) return index;
    }
    return kNone;
  }
  // Like find(), but it reads no entry, and so is now and then wrong.
  uint32 guess(uint32 hash) const {
    return find(hash, [](uint32 /*index*/) { return true; });
  }

 private:
  std::size_t home_of(uint32 hash) const { return static_cast<uint64>(hash) * slots_.size() >> 32; }
  std::size_t next_slot(std::size_t slot) const { return slot + 1 == slots_.size() ? 0 : slot + 1; }

  std::span<VersionRef> entries_;
  // Each holds an entry's index plus one, and above that as many of its hash's low bits as there is room for.
  std::span<uint32> slots_;
  std::size_t index_bits_ = 0;
};

// Reads the rows that entries stand for, under the snapshot that they were listed with.
class VersionReader {
 public:
  explicit VersionReader(std::span<Leaf* const> leaves) : leaves_(leaves) {}
  void close();

  bool is_on_page_of(const VersionHashTable::VersionRef& entry) const {
    return entry.block == block_ && entry.leaf == leaf_;
  }
  void turn_to(const VersionHashTable::VersionRef& entry);
  Page page() const { return page_; }
  // Both for an entry of the page that was turned to last. The row lasts until the next turn.
  HeapTupleHeader tuple(const VersionHashTable::VersionRef& entry) const {
    return reinterpret_cast<HeapTupleHeader>(page_ + ItemIdGetOffset(PageGetItemId(page_, entry.offset)));
  }
  uint32 length(const VersionHashTable::VersionRef& entry) const {
    return ItemIdGetLength(PageGetItemId(page_, entry.offset));
  }
  // Turns to the entry's page, and sets the key, the period and the flag.
  void read_outline(const VersionHashTable::VersionRef& entry, Row into) {
    if (!is_on_page_of(entry)) turn_to(entry);
    const Leaf& leaf = *leaves_[entry.leaf];
    if (!leaf.deform_period({length(entry), {}, InvalidOid, tuple(entry)}, into)) leaf.deform_key(tuple(entry), into);
  }

 private:
  std::span<Leaf* const> leaves_;
  Buffer buffer_ = InvalidBuffer;
  Page page_ = nullptr;
  BlockNumber block_ = InvalidBlockNumber;
  uint16 leaf_ = 0;
};

}  // namespace zipper
