#include "journal/forgetting.h"

#include "evidence/undated.h"
#include "journal/pending.h"
#include "journal/switch.h"
#include "rejects/rejects.h"
#include "store/reader.h"

namespace zipper {
namespace {

// Removes the oldest loads for as long as `goes` holds, and puts the journal's start in their place.
template <typename Goes>
int64 remove_oldest(const Table& table, const Goes& goes) {
  CommandCounterIncrement();
  Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
  const int64 unsettled = first_unsettled(table, snapshot, 0);
  LoadScan loads(table, snapshot);

  JournalLoad start{.action = kStartAction};
  int64 removed = 0;
  for (const JournalLoad* load = loads.next(); load != nullptr && load->seq < unsettled; load = loads.next()) {
    const bool is_start = load->is(kStartAction);
    if (!is_start && !goes(*load)) break;
    start.id = std::max({start.id, load->id, load->seq});
    start.committed_at = load->committed_at;
    // A reader never learns the seq of a load that changed nothing, and has missed nothing by it.
    if (is_start || load->feeds() || start.seq == 0) start.seq = load->seq;
    loads.remove();
    if (is_start) continue;
    ++removed;
    std::ranges::for_each(
        BatchScan::in_order(table.oid, RecordKind::kStep, snapshot).last_from(load->id).last_to(load->id).list(),
        remove_batch);
  }

  loads.close();
  UnregisterSnapshot(snapshot);
  if (start.seq == 0) refuse_lost_journal(table);
  store_load(table.oid, start);
  sweep_rejects(table, start.id);
  return removed;
}

}  // namespace

int64 trim_journal(const Table& table, TimestampTz before) {
  const int64 removed = remove_oldest(table, [&](const JournalLoad& load) { return load.committed_at < before; });
  Time needed_from = kNever;
  LoadScan loads(table, SnapshotSelf);
  while (const JournalLoad* load = loads.next()) needed_from = std::min(needed_from, load->first_at);
  loads.close();
  if (removed > 0) thin_undated_sightings(table, needed_from);
  return removed;
}

void prune_journal(const Table& table, Time before) {
  if (!table.settings.journal) return;
  // A prune keeps only keys and periods, unless release 0.2.0 journaled it.
  const auto holds_pruned = [&](const JournalLoad& load) {
    return load.first_at <= before && (!load.is("prune") || load.lacks_inputs);
  };
  // This transaction's loads are the latest, so none is left.
  if (std::ranges::any_of(pending_loads(table.oid), holds_pruned)) return switch_journal(table, false);
  int64 last = 0;
  LoadScan loads(table, SnapshotSelf);
  while (const JournalLoad* load = loads.next()) {
    if (holds_pruned(*load)) last = load->seq;
  }
  loads.close();
  if (last != 0) remove_oldest(table, [&](const JournalLoad& load) { return load.seq <= last; });
}

}  // namespace zipper
