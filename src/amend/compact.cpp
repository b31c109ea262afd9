#include "amend/compact.h"

#include "apply/bulk.h"
#include "records/ledger.h"
#include "store/version_sorter.h"

namespace zipper {

int64 compact(const Table& table, bool dry_run) {
  Load load{"compact"};
  Bulk bulk(table, load, dry_run);
  VersionSorter all(bulk.store);
  scan_versions(bulk.store, bulk.snapshot,
                [&](const StoredVersion& version) { all.add(fetch_version(table, version)); });
  all.for_each_key([&](std::span<StoredVersion> versions) {
    if (versions.size() == 1) return;
    KeyHistory history = bulk.history(versions.front().row);
    history.know_versions(versions, kDawn);
    const int64 removed = std::ssize(versions) - std::ssize(history.compact().runs);
    load.counts.deleted += removed;
    if (removed == 0) return;
    if (dry_run) return bulk.applier.preview(history);
    bulk.applier.apply(history);
  });
  if (!dry_run) record_load(table, load);
  bulk.close();
  return load.counts.deleted;
}

}  // namespace zipper
