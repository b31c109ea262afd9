#include "store/reader.h"

namespace zipper {
namespace {

// How far to look at first, after a time that lies this far before the end of the next version.
int64 reach_for(Time time, const StoredVersion& next) {
  constexpr int64 kMargin = 8;
  int64 reach = 0;
  if (!next.is_own() || next.period.is_open() || __builtin_sub_overflow(ticks(next.period.end), ticks(time), &reach) ||
      __builtin_mul_overflow(reach, kMargin, &reach)) {
    return 0;
  }
  return reach;
}

// kNever unless it lies in the past, where every time can be stored.
Time guess_end(const Table& table, Time time, int64 reach) {
  return reach > 0 && reach < PG_INT64_MAX / 2 && time < table.calendar.clock() + -reach ? time + reach : kNever;
}

}  // namespace

void require_no_race(HeapTupleHeader tuple) {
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

std::span<Leaf* const> leaves_of(Store& store, Row key, Time from) {
  return store.is_partitioned_by_end() ? store.leaves_from(from) : std::span(make<Leaf*>(&store.route(key)), 1);
}

Vector<StoredVersion> read_versions(Store& store, Row key, Time from, Snapshot snapshot, Time until) {
  const auto take = [&](Leaf& leaf, bool found) -> std::optional<StoredVersion> {
    CHECK_FOR_INTERRUPTS();
    if (!found) return std::nullopt;
    if (races_are_refused(store.table()))
      require_no_race(ExecFetchSlotHeapTuple(leaf.read_slot(), false, nullptr)->t_data);
    const StoredVersion version = take_version(store.table(), leaf, leaf.read_slot());
    ExecClearTuple(leaf.read_slot());
    return version;
  };

  Vector<StoredVersion> versions;
  Leaf& open_leaf = store.route_current(key);
  open_leaf.seek(key, true, snapshot);
  const std::optional<StoredVersion> open = take(open_leaf, open_leaf.next(ForwardScanDirection));
  if (open) versions.push_back(*open);
  // A timely write needs only the current version, however long the key's past.
  if (open && open->period.start < from) return versions;

  const auto add = [&](StoredVersion version) {
    const auto is = [&](StoredVersion other) {
      return other.leaf == version.leaf && ItemPointerEquals(&other.tid, &version.tid);
    };
    if (versions.empty() || !(is(versions.front()) || is(versions.back()))) versions.push_back(version);
  };
  // Returns the first that starts after `until`, if one that ends by `to` does.
  const auto add_until = [&](Leaf& leaf, Time to) {
    leaf.seek_ends(key, from, to, snapshot);
    std::optional<StoredVersion> version;
    do {
      version = take(leaf, leaf.next(ForwardScanDirection));
      if (version) add(*version);
    } while (version && version->period.start <= until);
    return version;
  };
  for (Leaf* leaf : leaves_of(store, key, from)) {
    const std::size_t known = versions.size();
    const Time guessed = guess_end(store.table(), until, leaf->guesses.reach);
    std::optional<StoredVersion> version = add_until(*leaf, guessed);
    if (!version && guessed != kNever) {
      versions.truncate(known);
      version = add_until(*leaf, kNever);
    }
    leaf->guesses.reach = version ? reach_for(until, *version) : 0;
    // The leaf's last version, which the scan stopped short of, or passed over for its NULL end.
    if (open || (!version && store.table().attribute(store.table().end_column).attnotnull)) continue;
    version = take(*leaf, leaf->find_last(key, snapshot));
    if (version && version->period.end >= from) add(*version);
  }
  std::ranges::sort(versions, {}, [](const StoredVersion& version) { return version.period.end; });
  return versions;
}

}  // namespace zipper
