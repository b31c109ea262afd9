#include "evidence/evidence.h"

#include "catalog/citus.h"
#include "catalog/rights.h"

#include "evidence/crash_marker.h"

namespace zipper {
namespace {

// Reading batches through for a key is several times cheaper than indexing them, and most statements that write late
// write few keys.
constexpr int kSearchesBeforeIndexing = 4;
// A look-up reads about one batch, and so costs about as much as indexing one.
constexpr int64 kLookupsBeforeCounting = 256;

// Those with a time later than `after`.
Vector<Batch> list_group(Oid relation, BatchGroup group, Time after) {
  return BatchScan::of_group(relation, RecordKind::kEvidence, group).last_from(ticks(after) + 1).list();
}

// The bulk operations that are writing, innermost last. Their users' BEFORE triggers may write to the same table.
class RunningLoads {
 public:
  static void add(Evidence* evidence, Oid relation) {
    if (!std::exchange(is_registered, true)) {
      RegisterXactCallback([](XactEvent /*event*/, void* /*unused*/) { innermost = nullptr; }, nullptr);
      RegisterSubXactCallback(at_subtransaction_end, nullptr);
    }
    innermost = in_context(TopTransactionContext, [&] {
      return make<Entry>(Entry{evidence, relation, GetCurrentSubTransactionId(), innermost});
    });
  }

  static void remove(const Evidence* evidence) {
    while (innermost != nullptr && innermost->evidence == evidence) pfree(std::exchange(innermost, innermost->outer));
  }

  static Evidence* find(Oid relation) {
    const Entry* entry = innermost;
    while (entry != nullptr && entry->relation != relation) entry = entry->outer;
    return entry != nullptr ? entry->evidence : nullptr;
  }

 private:
  struct Entry {
    Evidence* evidence;
    Oid relation;
    SubTransactionId subtransaction;
    Entry* outer;
  };

  static void at_subtransaction_end(SubXactEvent event, SubTransactionId ended, SubTransactionId /*parent*/,
                                    void* /*unused*/) {
    while (event == SUBXACT_EVENT_ABORT_SUB && innermost != nullptr && innermost->subtransaction >= ended) {
      pfree(std::exchange(innermost, innermost->outer));
    }
  }

  static inline bool is_registered = false;
  static inline Entry* innermost = nullptr;
};

}  // namespace

Evidence::Evidence(const Table& table, Evidence* outer)
    : table_(table),
      outer_(outer != nullptr ? outer : RunningLoads::find(table.oid)),
      new_sightings_(table, table.key.all()),
      index_(table) {}

void Evidence::refresh() {
  const uint64 commits = GetLatestSnapshot()->snapXactCompletionCount;
  if (commits == seen_commits_ && evidence_written() == seen_writes_) return;
  seen_commits_ = commits;
  seen_writes_ = evidence_written();
  extracts_.forget();
  listed_after_ = kNever;
}

void Evidence::settle(Time after, const KeyFilter* keys) {
  list_after(after);
  RunningLoads::add(this, table_.oid);
  settled_ = true;
  wanted_ = keys;
  searches_ = kSearchesBeforeIndexing;
}

void Evidence::look_after(Time after) {
  has_later_ = is_restored_ = false;
  is_whole_ = are_records_void(table_);
  if (is_whole_) return;
  BatchScan scan = BatchScan::in_order(table_.oid, RecordKind::kEvidence).last_from(ticks(after) + 1);
  for (const Batch* batch = nullptr; !has_later_ && (batch = scan.next()) != nullptr;) {
    is_whole_ = is_whole_ || batch->mask == kWholeMark;
    is_restored_ = is_restored_ || batch->mask == kRestoredMark;
    has_later_ = !is_timeless(batch->mask);
  }
  scan.close();
}

void Evidence::list_after(Time after) {
  if (settled_ || after >= listed_after_ || table_.stamp != nullptr) return;
  // A late statement's rows go back and forth in time, and what it keeps of the earlier times is little.
  if (has_later_ && listed_after_ != kNever) after = kDawn;
  look_after(after);
  groups_.clear();
  if (has_later_) list_groups_after(after);
  listed_after_ = after;
}

void Evidence::list_groups_after(Time after) {
  const int32 hashing = table_.key.hashing(table_.oid);
  scopes_.clear();
  for (const BatchGroup& group : BatchScan::groups(table_.oid, RecordKind::kEvidence)) {
    is_whole_ = is_whole_ || group.mask == kWholeMark;
    is_restored_ = is_restored_ || group.mask == kRestoredMark;
    // The second is for records that were restored into a table with another key.
    if (is_timeless(group.mask) || (names_keys(group.mask) && (group.mask & ~table_.key.all()) != 0)) continue;
    if (group.mask == kListedMark || group.mask == kFullExtractMark) continue;
    if (names_keys(group.mask) && group.mask != table_.key.all()) scopes_.push_back(group);
    // Keys that all hash alike lie in every batch, so those are read once, and searched by the keys' order.
    if (names_keys(group.mask) && group.hashing == hashing && table_.key.hashes_well()) {
      groups_.push_back(group);
    } else {
      take_in(list_group(table_.oid, group, after));
    }
  }
}

void Evidence::take_in(const Vector<Batch>& batches) {
  const std::size_t known = known_.size();
  for (Batch batch : batches) {
    const int64 place = itemptr_encode(&batch.tid);
    if (std::binary_search(known_.begin(), known_.begin() + known, place)) continue;
    known_.push_back(place);
    if (batch.mask == kPruneMark) {
      pruned_before_ = std::max(pruned_before_, Time{batch.last});
    } else if (!names_keys(batch.mask)) {
      Vector<Time>& times = batch.mask == kKeyListMark ? key_lists_ : snapshots_;
      read_evidence(table_, batch, [&](Time time, Row /*key*/) { times.push_back(time); });
    } else {
      unindexed_.push_back(batch);
    }
  }
  if (known_.size() == known) return;
  std::ranges::sort(known_);
  std::ranges::sort(snapshots_);
  std::ranges::sort(key_lists_);
}

std::span<const Time> Evidence::snapshots_after(Time after) {
  list_after(after);
  return snapshots_;
}

Evidence& Evidence::past() {
  if (past_ == nullptr) past_ = in_context(context_, [&] { return make<Evidence>(table_, this); });
  return *past_;
}

bool Evidence::has_extract_from(Time time) {
  if (time == kNever) return false;
  list_after(time);
  return (has_later_ || time < listed_after_) && extracts_.has_any_from(time);
}

bool Evidence::is_snapshot(Row key, Time at) {
  if (settled_ && at <= listed_after_) return past().is_snapshot(key, at);
  if (std::ranges::binary_search(snapshots_after(at + -1), at)) return true;
  return std::ranges::any_of(scopes_, [&](const BatchGroup& group) {
    if (group.hashing == table_.key.hashing(table_.oid)) return look_up(group, key, {at, at + 1}) == at;
    bool covers = false;
    for (const Batch& batch : BatchScan::of_group(table_.oid, RecordKind::kEvidence, group)
                                  .last_from(ticks(at))
                                  .first_to(ticks(at))
                                  .list()) {
      read_evidence(table_, batch, [&](Time time, Row scope) {
        covers = covers || (time == at && table_.key.equal(key, scope, group.mask));
      });
    }
    return covers;
  });
}

Time Evidence::key_list_after(Time after) {
  if (settled_ && after < listed_after_) return past().key_list_after(after);
  list_after(after);
  return core::first_after(key_lists_, after);
}

// The first of the key's times in the group that lie within `times`, or its end.
Time Evidence::look_up(BatchGroup group, Row key, Period times) {
  const int32 slot = slot_of(table_.key.hash(key, group.mask));
  const auto read = [&](const Batch& batch) {
    read_evidence(table_, batch, [&](Time time, Row other) {
      if (times.contains(time) && table_.key.equal(key, other, group.mask)) times.end = time;
    });
  };
  for (const int32 bucket : {range_of(slot), slot}) {
    const auto scan = [&] {
      return BatchScan::of_bucket(table_.oid, RecordKind::kEvidence, group, bucket)
          .last_from(ticks(times.start))
          .first_to(ticks(times.end) - 1)
          .holding(slot);
    };
    // The batch that ends first mostly has the answer, and the index then passes over all that start later.
    std::optional<Batch> first = scan().first();
    if (!first) continue;
    read(*first);
    for (Batch batch : scan().list()) {
      if (batch.first < ticks(times.end) && !ItemPointerEquals(&batch.tid, &first->tid)) read(batch);
    }
  }
  return times.end;
}

// A bulk operation that looks up more keys than there are batches does better to read those through once.
void Evidence::count_lookup() {
  if (!settled_ || groups_.empty() || ++lookups_ < kLookupsBeforeCounting) return;
  if (lookups_ == kLookupsBeforeCounting) {
    for (const BatchGroup& group : groups_) {
      for (const Batch& batch : list_group(table_.oid, group, listed_after_)) in_groups_.push_back(batch);
    }
  }
  if (lookups_ < std::ssize(in_groups_)) return;
  for (const Batch& batch : in_groups_) unindexed_.push_back(batch);
  groups_.clear();
}

Time Evidence::search_listed(Row key, Time after) {
  Vector<Time> times;
  const bool has_later = std::ranges::any_of(unindexed_, [&](const Batch& batch) { return batch.last > ticks(after); });
  if (has_later && searches_ < kSearchesBeforeIndexing) {
    ++searches_;
    for (const Batch& batch : unindexed_) {
      if (batch.last <= ticks(after)) continue;
      read_evidence(table_, batch, [&](Time time, Row other) {
        if (time > after && table_.key.equal(key, other, batch.mask)) times.push_back(time);
      });
    }
  } else if (has_later) {
    for (const Batch& batch : unindexed_) {
      const bool filtered = wanted_ != nullptr && batch.mask == table_.key.all();
      read_evidence(table_, batch, [&](Time time, Row other) {
        if (!filtered || wanted_->may_hold(table_.key.hash(other))) index_.add(batch.mask, other, time);
      });
    }
    unindexed_.clear();
  }
  index_.find(key, after, times);
  return times.empty() ? kNever : *std::ranges::min_element(times);
}

Time Evidence::first_after(Row key, Time after) {
  if (after == kNever) return kNever;
  if (settled_ && after < listed_after_) return past().first_after(key, after);
  Time first = core::first_after(snapshots_after(after), after);
  for (Evidence* statement = this; statement != nullptr && !settled_; statement = statement->outer_) {
    first = std::min({first, statement->new_sightings_.first_unflushed(key, after),
                      statement->undated_.first_unflushed(key, after)});
  }
  if (!has_later_) return first;
  count_lookup();
  first = std::min(first, search_listed(key, after));
  for (const BatchGroup& group : groups_) first = look_up(group, key, {after + 1, first});
  return first;
}

// Listing all of today's evidence would double the cost of a single-row write. Such a write leaves its sighting in a
// batch of its own, so a statement's first row looks only there.
bool Evidence::is_sighted_at(Row key, Time time) {
  if (settled_ || outer_ != nullptr || std::exchange(has_asked_for_sighting_, true))
    return first_after(key, time + -1) == time;
  const BatchGroup group{table_.key.all(), table_.key.hashing(table_.oid)};
  bool is_sighted = false;
  BatchScan::of_bucket(table_.oid, RecordKind::kEvidence, group, slot_of(table_.key.hash(key)))
      .last_from(ticks(time))
      .last_to(ticks(time))
      .for_each([&](const Batch& /*batch*/, RecordSet& records) {
        const RecordReader reader(table_, records);
        for (std::size_t record = 0; record < reader.size(); ++record)
          is_sighted = is_sighted || (reader.time(record) == time && reader.has_key(record, key));
      });
  return is_sighted;
}

void Evidence::require_unpruned(Time time) {
  for (const Evidence* outer = outer_; outer != nullptr; outer = outer->outer_) {
    if (time >= outer->last_expected_snapshot_) continue;
    ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
            errmsg("cannot write to table \"%s\" at a time before the snapshot that is being merged", table_.name),
            errhint("Write from an AFTER trigger instead."));
  }
  list_after(time);
  if (time < pruned_before_) {
    ereport(
        ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
        errmsg("the history of table \"%s\" before %s was pruned", table_.name, table_.calendar.text(pruned_before_)),
        errhint("Only later times can be changed."));
  }
  if (is_whole_ || time >= table_.calendar.clock() || std::exchange(has_warned_, true) || may_be_restore(table_.oid) ||
      is_citus_table(table_.oid)) {
    return;
  }
  ereport(WARNING, errcode(ERRCODE_WARNING), errmsg("zipper's records of table \"%s\" are missing", table_.name),
          errdetail("They tell when earlier loads saw each key, and a dump of the table alone lacks them. Without "
                    "them, a late row may stay in force for too long."),
          errhint("Restore a dump of the whole database, or call zipper_track again to go on without them."));
}

bool Evidence::is_restored_or_empty_after(Time time) {
  list_after(time);
  const std::optional<Batch> next =
      BatchScan::in_order(table_.oid, RecordKind::kEvidence).last_from(ticks(time) + 1).first();
  return is_restored_ || !next || next->last == ticks(kNever);
}

void Evidence::await_records() {
  if (!is_whole_ || is_restored_) return;
  is_whole_ = false;
  Relation evidence = table_open(record_home(table_.oid).heap, RowExclusiveLock);
  for (Batch mark : scan_marks(table_.oid, kWholeMark).list()) {
    // Another worker of a parallel restore may be doing the same, or have just brought the records.
    TM_FailureData failure;
    if (has_mark(table_.oid, kRestoredMark)) break;
    table_tuple_delete(evidence, &mark.tid, GetCurrentCommandId(true), SnapshotSelf, InvalidSnapshot, true, &failure,
                       false);
  }
  table_close(evidence, NoLock);
}

void Evidence::close() {
  new_sightings_.flush();
  undated_.close();
  index_.close();
  if (past_ != nullptr) std::exchange(past_, nullptr)->close();
  RunningLoads::remove(this);
  // A bulk operation that this statement ran within can no longer rely on what it has listed.
  for (Evidence* outer = has_sighted_ ? outer_ : nullptr; outer != nullptr; outer = outer->outer_) {
    outer->settled_ = false;
    outer->listed_after_ = kNever;
  }
}

}  // namespace zipper
