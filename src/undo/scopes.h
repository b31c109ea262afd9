// The snapshots that an undo has to do with, by their scope: those that are stored, and what its loads did to them.
#pragma once

#include "journal/recorder.h"
#include "undo/key_rows.h"

namespace zipper {

// Visits each time that the two sorted lists do not hold equally often, with both counts.
void for_each_difference(std::span<const Time> before, std::span<const Time> after, Callback<Time, int64, int64> visit);

class Scopes {
 public:
  explicit Scopes(const Table& table) : table_(table) {}

  void add(KeyMask mask, Row scope, const KeyEntry& entry);
  // Call it after the last add().
  void seal();
  std::span<const KeyMask> masks() const { return masks_; }

  // Adds the entries of each scope that holds the key.
  void cover(Row key, KeyWrites& writes) const;
  // Stores the snapshots that come back, and notes those that must go.
  void replay(Store& store, const UndoPlan& plan, Recorder& journal);
  bool has_surplus() const { return has_surplus_; }
  // Whether this stored snapshot is one of those that must go.
  bool take_surplus(KeyMask mask, Row scope, Time at);

 private:
  struct Scoped {
    KeyMask mask;
    uint64 hash;
    Row scope;
    KeyEntry entry;
    bool is_surplus;
  };

  KeyMask columns_of(KeyMask mask) const { return step_columns(table_, mask); }
  // The entries with the hash of the row's scope.
  std::span<Scoped> candidates(KeyMask mask, Row row) const;
  bool holds(const Scoped& scoped, Row row) const {
    return table_.key.equal(scoped.scope, row, columns_of(scoped.mask));
  }

  const Table& table_;
  MemoryContext context_ = CurrentMemoryContext;
  Vector<Scoped> all_;
  Vector<KeyMask> masks_;
  bool has_surplus_ = false;
};

}  // namespace zipper
