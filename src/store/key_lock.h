// Keeps other writers from a key until the transaction ends, without a lock table entry that lasts as long.
//
// The row lock on a key's newest version stands for the key. UPDATE and DELETE hold it before zipper sees them. Where
// there is no current version, a short lock on the key's hash covers the time from looking until the new row is in the
// index, where later writers find it and wait. docs/concurrency.md goes through each race.
//
// In a table that is partitioned by its end, the newest version of an absent key may lie in any partition. A writer
// that will give the key a current version need not look for it, unless another transaction may hold it. So a
// transaction that holds a key by a closed version says so, with one shared lock for the whole table.
#pragma once

#include "store/reader.h"

namespace zipper {

class KeyLock {
 public:
  // Waits for other writers of the key. At the stricter levels, having raced one is 40001.
  // Without `holds_current`, a key that has a current version is only looked at.
  // With `from`, it may pass over the partitions of the versions that end before that time. The write must then leave
  // a current version, unless the key has one that ends later.
  static KeyLock acquire(Store& store, Row key, bool holds_current = true, Time from = kDawn);
  // Before release(), for a write that leaves the key without a current version.
  static void note_closed_key(const Store& store);
  // Once the key's new version, if any, is in the index.
  void release();

  // The key's current version, if it has one.
  const std::optional<StoredVersion>& current() const { return current_; }
  bool is_new_key() const { return found_none_ && from_ == kDawn; }
  // If it has passed over the past: a time at or after which none of the key's versions ends, if that is known.
  std::optional<Time> absent_from() const {
    return found_none_ && from_ != kDawn ? std::optional(from_) : std::nullopt;
  }
  bool has_passed_over_past() const { return from_ != kDawn; }

 private:
  bool try_current(Store& store, Row key, bool holds_current, bool& found);
  bool try_without_current(Store& store, Row key, Time from);
  bool try_new_key(Store& store, Row key, Time from);
  void lock_hash(const Table& table, Row key);

  LOCKTAG tag_{};
  Time from_ = kDawn;
  bool held_ = false;
  bool found_none_ = false;
  std::optional<StoredVersion> current_;
};

}  // namespace zipper
