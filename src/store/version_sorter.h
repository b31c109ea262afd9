// Brings together, key by key, the versions that a scan of the table picked out.
#pragma once

#include "store/row_sorter.h"
#include "store/store.h"

namespace zipper {

class VersionSorter {
 public:
  explicit VersionSorter(Store& store);

  void add(const StoredVersion& version);
  // Once only. Each key's versions come by start, then by end, then by their place in the table.
  void for_each_key(Callback<std::span<StoredVersion>> visit);

 private:
  enum Extra : std::uint8_t { kStart, kEnd, kPlace, kWrittenBy };

  const Table& table_;
  std::span<Leaf* const> leaves_;
  std::size_t leaf_ = 0;
  RowSorter sorter_;
};

}  // namespace zipper
