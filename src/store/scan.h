// Scans of a tracked table, which leave out the versions that ended before a time.
#pragma once

#include "store/store.h"

namespace zipper {

// Estimates, from some of a leaf's pages.
struct PageSample {
  double versions = 0;
  // Those that end at or after the time that was asked for.
  double lasting = 0;

  // A version costs about twice as much through the index as in a scan.
  double cost_with_index() const { return std::min(2 * lasting, versions); }
};
PageSample sample_pages(const Table& table, const Leaf& leaf, Snapshot snapshot, Time from);

// A B-tree of the leaf that has the end column first and holds every row, or nullptr.
Relation find_end_index(const Table& table, const Leaf& leaf);

// Visits the outlines, as scan_versions() does, of the versions that end at or after `from`.
void scan_versions_from(Store& store, Snapshot snapshot, Time from, Callback<const StoredVersion&> visit);

}  // namespace zipper
