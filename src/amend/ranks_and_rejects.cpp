#include "amend/ranks_and_rejects.h"

#include "records/upkeep.h"
#include "rejects/rejects.h"
#include "sequence/ranks.h"

namespace zipper {
namespace {

// Visits each key that has a step from `first` to `last`.
void revise_ranks(Bulk& bulk, Time first, Time last, Callback<KeyRanks&> visit) {
  if (bulk.store.table().sequence.empty()) return;
  bulk.applier.writer().flush();
  for_each_ranked_key(bulk.store, bulk.snapshot, first, last, visit);
}

void forget_ranks(Bulk& bulk, KeyRanks& ranks, Time first, Time last) {
  const Table& table = bulk.store.table();
  ranks.forget(first, last);
  if (Recorder* journal = bulk.applier.journal()) {
    journal->begin_key(ranks.key());
    ranks.report(*journal);
  }
  ranks.for_each_version([&](StoredVersion& version, Row ranked) {
    if (!ranked || same_values(table.sequence, version.row, ranked)) return;
    const Row row = table.copy(version.row);
    copy_values(table.sequence, ranked, row);
    bulk.applier.update(version, row);
  });
}

}  // namespace

void forget_ranks_and_rejects(Bulk& bulk, Time first, Time last) {
  revise_ranks(bulk, first, last, [&](KeyRanks& ranks) { forget_ranks(bulk, ranks, first, last); });
  // With a journal the rejects are only no longer listed, so that an undo brings them back.
  if (bulk.applier.journal() == nullptr) forget_rejects(bulk.store.table(), first, last);
}

void forget_rank(Bulk& bulk, Row key, Time at) {
  if (bulk.store.table().sequence.empty()) return;
  bulk.applier.writer().flush();
  KeyRanks ranks(bulk.store, bulk.evidence, key, bulk.snapshot);
  forget_ranks(bulk, ranks, at, at);
}

void prune_ranks_and_rejects(Bulk& bulk, Time before) {
  if (before == kDawn) return;
  revise_ranks(bulk, kDawn, before + -1, [&](KeyRanks& ranks) { ranks.prune(before); });
  prune_records(bulk.store.table(), RecordKind::kEvent, before);
  prune_records(bulk.store.table(), RecordKind::kDayTime, before);
  forget_rejects(bulk.store.table(), kDawn, before + -1);
}

}  // namespace zipper
