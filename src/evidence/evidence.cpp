#include "evidence/evidence.h"

namespace zipper {
namespace {

// Reading the batches through for a key is several times cheaper than indexing them, and most statements that write
// late write few keys.
constexpr int kSearchesBeforeIndexing = 4;

}  // namespace

void Evidence::refresh() {
  const uint64 commits = GetLatestSnapshot()->snapXactCompletionCount;
  if (commits == seen_commits_ && batches_written() == seen_writes_) return;
  seen_commits_ = commits;
  seen_writes_ = batches_written();
  listed_after_ = kNever;
}

void Evidence::settle(Time after, const KeyFilter* keys) {
  list_after(after);
  settled_ = true;
  wanted_ = keys;
  searches_ = kSearchesBeforeIndexing;
}

void Evidence::list_after(Time after) {
  if (settled_ || after >= listed_after_) return;
  take_in(list_batches(table_, after + 1, listed_after_));
  listed_after_ = after;
}

void Evidence::take_in(const Vector<Batch>& batches) {
  const std::size_t known = known_.size();
  const std::size_t snapshots = snapshots_.size();
  for (Batch batch : batches) {
    const int64 place = itemptr_encode(&batch.tid);
    if (std::binary_search(known_.begin(), known_.begin() + known, place)) continue;
    known_.push_back(place);
    if (batch.mask == kPruneMark) {
      pruned_before_ = std::max(pruned_before_, batch.last);
    } else if (batch.mask == 0) {
      read_batch(table_, batch, [&](Time time, Row /*key*/) { snapshots_.push_back(time); });
    } else {
      unindexed_.push_back(batch);
    }
  }
  if (known_.size() > known) std::ranges::sort(known_);
  if (snapshots_.size() > snapshots) std::ranges::sort(snapshots_);
}

std::span<const Time> Evidence::snapshots_after(Time after) {
  list_after(after);
  return snapshots_;
}

void Evidence::search_unindexed(Row key, Time after, Vector<Time>& times) {
  if (std::ranges::none_of(unindexed_, [&](const Batch& batch) { return batch.last > after; })) return;
  if (searches_ < kSearchesBeforeIndexing) {
    ++searches_;
    for (const Batch& batch : unindexed_) {
      if (batch.last <= after) continue;
      read_batch(table_, batch, [&](Time time, Row other) {
        if (table_.key.equal(key, other, batch.mask)) times.push_back(time);
      });
    }
    return;
  }
  for (const Batch& batch : unindexed_) {
    const bool filtered = wanted_ != nullptr && batch.mask == table_.key.all();
    read_batch(table_, batch, [&](Time time, Row other) {
      if (!filtered || wanted_->may_hold(table_.key.hash(other))) index_.add(batch.mask, other, time);
    });
  }
  unindexed_.clear();
}

Vector<Time> Evidence::key_times_after(Row key, Time after) {
  list_after(after);
  Vector<Time> times;
  search_unindexed(key, after, times);
  index_.find(key, after, times);
  for (Evidence* statement = this; statement != nullptr && !settled_; statement = statement->outer_) {
    statement->new_sightings_.unflushed_times(key, after, times);
  }
  std::ranges::sort(times);
  return times;
}

void Evidence::require_unpruned(Time time) {
  list_after(time);
  if (time >= pruned_before_) return;
  ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
          errmsg("the history of table \"%s\" before %s was pruned", table_.name, table_.calendar.text(pruned_before_)),
          errhint("Only later times can be changed."));
}

void Evidence::close() {
  new_sightings_.flush();
  index_.close();
}

}  // namespace zipper
