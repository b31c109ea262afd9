// Remembers the scopes that a snapshot's rows have had, so that a scope whose rows lie apart is not listed for each.
#pragma once

#include "catalog/table.h"

namespace zipper {

class ScopeCache {
 public:
  ScopeCache(const Table& table, KeyMask scope);

  // False if the last row of this scope had the same time. It may be true all the same, once the cache has been full.
  bool add(Row key, Time at);
  bool may_hold(Row key) const { return has_forgotten_ || find(key, table_.key.hash(key, scope_)).key; }

 private:
  struct Slot {
    uint64 hash;
    Time at;
    Row key;
  };

  static std::span<Slot> make_slots(const Table& table);
  Slot& find(Row key, uint64 hash) const;

  const Table& table_;
  KeyMask scope_;
  // As many of the table's columns as it takes to hold the scope's.
  int width_ = 0;
  std::span<Slot> slots_;
  std::size_t count_ = 0;
  const Slot* last_ = nullptr;
  bool has_forgotten_ = false;
  MemoryContext keys_ = make_context();
};

}  // namespace zipper
