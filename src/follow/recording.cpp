// A key may have been changed again since a change was queued. So the history takes the key's live row, and the change
// only says which key to look at.
#include "follow/recording.h"

#include "apply/stamping.h"
#include "evidence/crash_marker.h"
#include "evidence/gaps.h"
#include "follow/follower.h"
#include "follow/mirror.h"
#include "follow/unknown_past.h"
#include "journal/recorder.h"
#include "pg/compat_follow.h"
#include "store/key_lock.h"
#include "store/scan.h"

extern "C" {
#include <replication/logicalworker.h>
}

namespace zipper {
namespace {

using Kind = Change::Kind;

// A copy of the history whose clock is the stamp's.
const Table& stamped(const Table& history, Stamp& stamp) {
  Table& table = *make<Table>(history);
  table.stamp = &stamp;
  table.calendar.pin_clock(stamp.time);
  return table;
}

// Finds the rows that the changes name.
class ChangedRows {
 public:
  struct Heap {
    Relation relation = nullptr;
    const Follower* follower = nullptr;  // nullptr if the places are void
    TupleTableSlot* slot = nullptr;
    BlockNumber pages = InvalidBlockNumber;
    bool is_open = false;
  };

  ChangedRows(const Table& history, const Changes& changes)
      : history_(history),
        changes_(changes),
        heaps_(make_array<Heap>(changes.heaps().size()), changes.heaps().size()) {}

  void close() {
    for (const Heap& heap : heaps_) {
      if (heap.slot != nullptr) ExecDropSingleTupleTableSlot(heap.slot);
      if (heap.relation != nullptr) relation_close(heap.relation, NoLock);
    }
  }

  // False once the heap has been rewritten, emptied, dropped or cut off from the history.
  bool can_find(Change change) { return change.names_row() && heap_of(change).follower != nullptr; }

  // Visits the changed row. False if the snapshot does not show it.
  bool visit(Change change, Snapshot snapshot, Callback<const Heap&, Row> visit) {
    const Heap& heap = heap_of(change);
    bool is_found = false;
    in_scratch(scratch_, [&] {
      is_found = ItemPointerGetBlockNumber(&change.tid) < heap.pages &&
                 table_tuple_fetch_row_version(heap.relation, &change.tid, snapshot, heap.slot);
      if (is_found) visit(heap, heap.follower->read(heap.slot));
      ExecClearTuple(heap.slot);
    });
    return is_found;
  }

 private:
  Heap& heap_of(Change change) {
    Heap& heap = heaps_[change.heap];
    if (std::exchange(heap.is_open, true)) return heap;
    const ChangedHeap queued = changes_.heaps()[change.heap];
    heap.relation = try_relation_open(queued.relation, NoLock);
    if (heap.relation == nullptr || heap.relation->rd_rel->relfilenode != queued.file) return heap;
    heap.follower = Follower::find(heap.relation, history_, CurrentMemoryContext);
    heap.slot = table_slot_create(heap.relation, nullptr);
    // TRUNCATE keeps a file that the same transaction has made.
    heap.pages = compat::has_new_file(heap.relation) ? RelationGetNumberOfBlocks(heap.relation) : InvalidBlockNumber;
    return heap;
  }

  const Table& history_;
  const Changes& changes_;
  std::span<Heap> heaps_;
  MemoryContext scratch_ = make_context();
};

// The history opened for writing key by key, beside other writers.
struct OpenHistory {
  explicit OpenHistory(const Table& table)
      : store(table, RowExclusiveLock),
        evidence(table),
        applier(store, evidence, Writer::Setting::kFollow, Recorder::open(table, nullptr)) {
    drop_void_records(table);
  }

  void close() {
    evidence.close();
    applier.close();
    store.close();
  }

  Store store;
  Evidence evidence;
  Applier applier;
};

// The history's triggers run as the role that made the change, and on its search path. Another role may happen to read
// the history, or to commit.
class Impersonation {
 public:
  Impersonation(const Changes& changes, Stamp& stamp) : changes_(changes), stamp_(stamp) {
    GetUserIdAndSecContext(&role_, &security_);
  }

  void end() {
    if (settings_level_ != 0) restore_settings(std::exchange(settings_level_, 0));
    SetUserIdAndSecContext(role_, security_);
  }

  bool is_author_of(Change change) const { return author_ == change.author; }

  void become_author_of(Change change) {
    if (std::exchange(author_, change.author) == change.author) return;
    end();
    const Author author = changes_.author(change.author);
    stamp_.actor = author.actor;
    stamp_.note = author.note;
    if (author.is_restricted || strcmp(author.search_path, namespace_search_path) != 0) {
      settings_level_ = NewGUCNestLevel();
      set_until_restored("search_path", author.search_path);
    }
    // The transaction may have dropped the role since.
    const bool switches = author.role != role_ && SearchSysCacheExists1(AUTHOID, ObjectIdGetDatum(author.role));
    SetUserIdAndSecContext(switches ? author.role : role_,
                           security_ | (switches ? SECURITY_LOCAL_USERID_CHANGE : 0) |
                               (author.is_restricted ? SECURITY_RESTRICTED_OPERATION : 0));
  }

 private:
  const Changes& changes_;
  Stamp& stamp_;
  Oid role_ = InvalidOid;
  int security_ = 0;
  int settings_level_ = 0;
  int32 author_ = -1;
};

// Writes changed rows to the history one by one.
class RowRecorder {
 public:
  // `snapshot` shows which rows are live.
  RowRecorder(const Table& table, ChangedRows& rows, Snapshot snapshot, bool awaits_all_rows)
      : table_(table), rows_(rows), snapshot_(snapshot), open_(make<OpenHistory>(table)) {
    if (awaits_all_rows) knows_all_keys_ = false;
  }
  void close() { open_->close(); }

  // The history's AFTER triggers fire when it is closed.
  void fire_triggers() {
    if (!open_->applier.writer().is_watched()) return;
    open_->close();
    new (open_) OpenHistory(table_);
  }

  void record(Change change) {
    const auto visit = [&](Snapshot snapshot, bool is_live) {
      return rows_.visit(change, snapshot,
                         [&](const ChangedRows::Heap& heap, Row row) { observe(heap, row, change.kind, is_live); });
    };
    // A new row that has gone since has a later change of its own.
    if (change.kind != Kind::kLostRow && (visit(snapshot_, true) || change.kind == Kind::kNewRow)) return;
    visit(SnapshotAny, false);
  }

 private:
  void observe(const ChangedRows::Heap& heap, Row key, Kind kind, bool is_live) {
    if (is_live) table_.require_key(key);
    if (table_.key.null_column(key) != nullptr) return;
    // The source's row lock or unique index keeps other writers from the key, unless its check is put off.
    const bool locks = heap.follower->has_deferrable_key();
    KeyLock lock = locks ? KeyLock::acquire(open_->store, key) : KeyLock();
    KeyHistory history(open_->store, open_->evidence, key, SnapshotSelf);
    const bool lacks_past = kind == Kind::kUpdatedRow && history.current() == nullptr;
    // Only the first of a row's updates can tell that it lacks a past.
    if (is_live || kind == Kind::kLostRow || lacks_past) {
      const Row live = is_live ? key : heap.follower->find_live(heap.relation, key, locks ? SnapshotSelf : snapshot_);
      history.observe({history.stamp(), live ? history.add_row(live) : kAbsent, false});
      open_->applier.apply(history);
      if (live && lacks_past && knows_all_keys()) mark_unknown_past(table_, key);
    }
    lock.release();
  }

  // If so, an older row without a version is one that was erased.
  bool knows_all_keys() {
    if (!knows_all_keys_) knows_all_keys_ = !find_open_gap(table_.oid);
    return *knows_all_keys_;
  }

  const Table& table_;
  ChangedRows& rows_;
  Snapshot snapshot_;
  OpenHistory* open_;
  std::optional<bool> knows_all_keys_;
};

void record_as_author(Change change, RowRecorder& recorder, Impersonation& impersonation) {
  if (!impersonation.is_author_of(change)) recorder.fire_triggers();
  impersonation.become_author_of(change);
  recorder.record(change);
}

void record_change_of_all_rows(const Table& table, Kind kind) {
  if (OidIsValid(table.follows)) {
    record_all_rows(table);
  } else if (kind == Kind::kSourceDropped) {
    record_no_rows(table);
  }
}

// Shows the source as the command left it. Give it to UnregisterSnapshot.
Snapshot snapshot_after(CommandId command) {
  Snapshot snapshot = snapshot_with_own_writes(GetLatestSnapshot());
  snapshot->curcid = command + 1;
  return snapshot;
}

}  // namespace

void record_changes(Oid history, const Changes& changes, int64 begin, int64 end, Stamp& stamp) {
  const Table* found = find_table(history, RowExclusiveLock);
  // The publisher sends the versions that the same changes have made there.
  if (found == nullptr || (IsLogicalWorker() && is_subscribed(history))) return;
  const Table& table = stamped(*found, stamp);
  stamp.command = changes[end - 1].command;
  ChangedRows rows(*found, changes);
  std::optional<Change> of_all_rows;
  bool has_rows = false;
  bool has_lost_rows = false;
  for (int64 index = begin; index < end; ++index) {
    CHECK_FOR_INTERRUPTS();
    const Change change = changes[index];
    const bool is_row = rows.can_find(change);
    if (!is_row) of_all_rows = change;
    has_rows = has_rows || is_row;
    has_lost_rows = has_lost_rows || (is_row && change.kind == Kind::kLostRow);
  }

  Impersonation impersonation(changes, stamp);
  // Comparing all rows finds the single ones too, but not who changed them.
  if (has_rows && (!of_all_rows || table.settings.audit)) {
    impersonation.become_author_of(changes[begin]);
    Snapshot snapshot = end < changes.size() ? snapshot_after(stamp.command) : SnapshotSelf;
    RowRecorder recorder(table, rows, snapshot, of_all_rows.has_value());
    // The first change that finds a key different gets the credit, so those that made the live rows come first.
    for (const bool takes_lost : {false, true}) {
      for (int64 index = begin; index < end && (!takes_lost || has_lost_rows); ++index) {
        const Change change = changes[index];
        if ((change.kind == Kind::kLostRow) != takes_lost || !rows.can_find(change)) continue;
        record_as_author(change, recorder, impersonation);
      }
    }
    recorder.close();
    if (snapshot != SnapshotSelf) UnregisterSnapshot(snapshot);
  }
  rows.close();
  if (of_all_rows) {
    impersonation.become_author_of(*of_all_rows);
    record_change_of_all_rows(table, of_all_rows->kind);
  }
  impersonation.end();
}

void record_lost_keys(Oid history, std::span<const Row> keys, Stamp& stamp) {
  OpenHistory open(stamped(require_table(history, RowExclusiveLock), stamp));
  for (const Row key : keys) {
    KeyHistory versions(open.store, open.evidence, key, SnapshotSelf);
    versions.observe({versions.stamp(), kAbsent, false});
    open.applier.apply(versions);
  }
  open.close();
}

void restamp_changes(Oid history, const Changes& changes, int64 end, Stamp& stamp) {
  const Table* found = find_table(history, RowExclusiveLock);
  if (found == nullptr || !has_exact_stamps(*found)) return;
  const Table& table = stamped(*found, stamp);
  stamp.command = GetCurrentCommandId(true);
  Impersonation impersonation(changes, stamp);
  impersonation.become_author_of(changes[end - 1]);
  ChangedRows rows(*found, changes);
  OpenHistory open(table);
  const auto restamp = [&](Row key) {
    if (table.key.null_column(key) == nullptr) restamp_key(open.store, open.applier, key);
  };
  int64 index = 0;
  for (; index < end && rows.can_find(changes[index]); ++index) {
    rows.visit(changes[index], SnapshotAny, [&](const ChangedRows::Heap& /*heap*/, Row row) { restamp(row); });
  }
  if (index < end) {
    const Time first = first_provisional_time(table);
    CommandCounterIncrement();
    Snapshot snapshot = RegisterSnapshot(GetLatestSnapshot());
    scan_versions_from(open.store, snapshot, first, [&](const StoredVersion& version) {
      if (version.period.start >= first || !table.is_current(version.period)) restamp(table.clone(version.row));
    });
    UnregisterSnapshot(snapshot);
  }
  rows.close();
  open.close();
  impersonation.end();
}

}  // namespace zipper
