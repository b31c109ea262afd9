// One statement's view of a table's sightings and snapshots. A timely write costs one look into an index, which finds
// nothing later. A late one also looks up its key.
#pragma once

#include "evidence/extract_times.h"
#include "evidence/undated.h"

namespace zipper {

class Evidence {
 public:
  // `outer` belongs to a statement on the same table that this one runs within. A bulk operation whose trigger has
  // started this statement is found without it.
  explicit Evidence(const Table& table, Evidence* outer = nullptr);

  // Call it on gaining a key: whoever held the key before may have left a sighting.
  void refresh();
  // For a bulk operation, which has the table to itself and takes each key once: nothing stored from now on will be
  // asked for, and seldom anything up to `after`. With `keys`, neither will the sightings of other keys.
  void settle(Time after, const KeyFilter* keys);
  // For a settled load that stores its snapshots only at its end. Until then, its triggers cannot write before `last`.
  void expect_snapshots(Time last) { last_expected_snapshot_ = last; }

  // The full snapshots, sorted. It may hold earlier times too.
  std::span<const Time> snapshots_after(Time after);
  // The key's first sighting or covering snapshot later than `after`, or kNever.
  Time first_after(Row key, Time after);
  Time key_list_after(Time after);
  // Whether no evidence could end or move an observation of the key at that time.
  bool has_nothing_after(Row key, Time at) {
    return first_after(key, at) == kNever && key_list_after(at) == kNever && !has_extract_from(at);
  }
  // Whether a full or scoped snapshot of that time covers the key.
  bool is_snapshot(Row key, Time at);
  // As in core::KeyState. It costs a timely write nothing.
  bool has_extract_from(Time time);
  ExtractTimes& extracts() { return extracts_; }
  // As core::KeyFacts::is_sighted_at().
  bool is_sighted_at(Row key, Time time);
  // For a write at `time`. Refuses (55000) to change what a pruned table held before, and warns if the table's
  // records were lost.
  void require_unpruned(Time time);
  // Whether what is recorded after `time` came from a dump, with no load since, or nothing is.
  bool is_restored_or_empty_after(Time time);

  // For restored rows: the records count as whole only if the dump brings them, before or after.
  void await_records();

  void forget_outer(const Evidence& closed) { outer_ = outer_ == &closed ? closed.outer_ : outer_; }
  void add_sighting(Time time, Row key) {
    if (table_.stamp != nullptr) return;
    new_sightings_.add(time, key);
    has_sighted_ = true;
  }
  void add_undated_sighting(Time time, Row key, bool has_table) {
    if (table_.stamp != nullptr) return;
    undated_.add(time, key, has_table);
    has_sighted_ = true;
  }
  void close();

 private:
  Evidence& past();
  void look_after(Time after);
  void list_after(Time after);
  void list_groups_after(Time after);
  void take_in(const Vector<Batch>& batches);
  Time look_up(BatchGroup group, Row key, Period times);
  Time search_listed(Row key, Time after);
  void count_lookup();

  const Table& table_;
  Evidence* outer_;
  BatchWriter new_sightings_;
  UndatedSightings undated_{table_};
  bool has_sighted_ = false;
  bool has_asked_for_sighting_ = false;
  Time last_expected_snapshot_ = kDawn;

  Time listed_after_ = kNever;
  bool settled_ = false;
  uint64 seen_commits_ = 0;
  uint64 seen_writes_ = 0;
  Vector<int64> known_;  // the listed batches' places, sorted

  // What the look for later evidence found. It meets the two marks only if there is nothing later.
  bool has_later_ = false;
  bool is_whole_ = false;
  bool is_restored_ = false;
  bool has_warned_ = false;
  Time pruned_before_ = kDawn;
  Vector<Time> snapshots_;
  Vector<Time> key_lists_;

  // Those on which a key can be looked up, and their batches once it has come to many look-ups.
  Vector<BatchGroup> groups_;
  int64 lookups_ = 0;
  Vector<Batch> in_groups_;

  // The batches that must be read through, and the entries of those that were.
  Vector<Batch> unindexed_;
  int searches_ = 0;
  const KeyFilter* wanted_ = nullptr;
  KeyTimes index_;

  ExtractTimes extracts_{table_};
  Vector<BatchGroup> scopes_;
  MemoryContext context_ = CurrentMemoryContext;
  // It answers for the times that a settled one has not listed.
  Evidence* past_ = nullptr;
};

}  // namespace zipper
