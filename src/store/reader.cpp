#include "store/reader.h"

namespace zipper {
namespace {

// Zipper works on what is committed now. At the stricter levels that must also be what the transaction sees.
void require_no_race(HeapTupleHeader tuple) {
  if (!IsolationUsesXactSnapshot()) return;
  const TransactionId writer = HeapTupleHeaderGetXmin(tuple);
  if (XidInMVCCSnapshot(writer, GetTransactionSnapshot()) && !TransactionIdIsCurrentTransactionId(writer)) {
    fail_to_serialize();
  }
}

CommandId own_command(HeapTupleHeader tuple) {
  return !HeapTupleHeaderXminCommitted(tuple) && TransactionIdIsCurrentTransactionId(HeapTupleHeaderGetXmin(tuple))
             ? HeapTupleHeaderGetCmin(tuple)
             : InvalidCommandId;
}

}  // namespace

void fail_to_serialize() {
  ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
          errmsg("could not serialize access due to concurrent update"));
}

void refuse_damaged(const Table& table) {
  ereport(ERROR, errcode(ERRCODE_EXCLUSION_VIOLATION), errmsg("a key in table \"%s\" has a broken history", table.name),
          errhint("zipper_check lists the problems, and zipper_repair mends them."));
}

Snapshot snapshot_with_own_writes(Snapshot snapshot) {
  PushCopiedSnapshot(snapshot);
  Snapshot copy = RegisterSnapshot(GetActiveSnapshot());
  PopActiveSnapshot();
  copy->curcid = InvalidCommandId;  // later than every command
  return copy;
}

StoredVersion take_version(const Table& table, Leaf& leaf, TupleTableSlot* slot) {
  HeapTuple tuple = ExecCopySlotHeapTuple(slot);
  const Row row = make_row(table.width());
  leaf.deform(tuple->t_data, row);
  return {row, table.period(row), &leaf, slot->tts_tid, own_command(tuple->t_data)};
}

StoredVersion fetch_version(const Table& table, StoredVersion outline) {
  TupleTableSlot* slot = outline.leaf->read_slot();
  if (!table_tuple_fetch_row_version(outline.leaf->relation(), &outline.tid, SnapshotAny, slot)) {
    elog(ERROR, "a version of table \"%s\" is gone", table.name);
  }
  const StoredVersion version = take_version(table, *outline.leaf, slot);
  ExecClearTuple(slot);
  return version;
}

std::span<Leaf* const> leaves_of(Store& store, Row key) {
  return store.is_partitioned_by_end() ? store.all_leaves() : std::span(make<Leaf*>(&store.route(key)), 1);
}

Vector<StoredVersion> read_versions(Store& store, Row key, Time from, Snapshot snapshot) {
  Vector<StoredVersion> versions;
  // Tells whether there is a version that starts before `from`, beyond which nothing matters.
  const auto read = [&](Leaf& leaf, bool only_current) {
    leaf.seek(key, only_current, snapshot);
    TupleTableSlot* slot = leaf.read_slot();
    bool reached = false;
    while (!reached && leaf.next(only_current ? ForwardScanDirection : BackwardScanDirection)) {
      CHECK_FOR_INTERRUPTS();
      require_no_race(ExecFetchSlotHeapTuple(slot, false, nullptr)->t_data);
      const StoredVersion version = take_version(store.table(), leaf, slot);
      if (version.period.end >= from) versions.push_back(version);
      reached = version.period.start < from;
    }
    ExecClearTuple(slot);
    return reached;
  };

  // A timely write needs only the current version, however long the key's past.
  if (read(store.route_current(key), true)) return versions;
  versions.clear();
  for (Leaf* leaf : leaves_of(store, key)) read(*leaf, false);
  std::ranges::sort(versions, {}, [](const StoredVersion& version) { return version.period.end; });
  return versions;
}

void scan_versions(Store& store, Snapshot snapshot, Callback<const StoredVersion&> visit) {
  const Table& table = store.table();
  const bool strict = IsolationUsesXactSnapshot();
  MemoryContext scratch = make_context();
  for (Leaf* leaf : store.all_leaves()) {
    StoredVersion version{make_row(table.width()), {}, leaf, {}};
    // From the first block on, so that rows which were loaded together are met together.
    TableScanDesc scan = table_beginscan_strat(leaf->relation(), snapshot, 0, nullptr, true, false);
    MemoryContext outer = MemoryContextSwitchTo(scratch);
    while (HeapTuple tuple = heap_getnext(scan, ForwardScanDirection)) {
      if (ItemPointerGetBlockNumberNoCheck(&tuple->t_self) != ItemPointerGetBlockNumberNoCheck(&version.tid)) {
        prefetch_bytes(BufferGetPage(reinterpret_cast<HeapScanDesc>(scan)->rs_cbuf), BLCKSZ);
      }
      if (strict) require_no_race(tuple->t_data);
      leaf->deform_outline(*tuple, version.row);
      version.period = table.period(version.row);
      version.tid = tuple->t_self;
      version.written_by = own_command(tuple->t_data);
      visit(version);
      if (!scratch->isReset) MemoryContextReset(scratch);
    }
    MemoryContextSwitchTo(outer);
    table_endscan(scan);
  }
  MemoryContextDelete(scratch);
}

}  // namespace zipper
