// For a table with a sequence: the step between one key's stored ranks and the core's rule about them.
#pragma once

#include "core/ranking.h"
#include "evidence/evidence.h"
#include "sequence/rank_store.h"
#include "store/reader.h"

namespace zipper {

class Recorder;

// It lives in a context that is reset after the key, and no other transaction can write the key.
class KeyRanks final : core::RankFacts {
 public:
  // `snapshot` is as for KeyHistory.
  KeyRanks(Store& store, Evidence& evidence, Row key, Snapshot snapshot);

  core::Ranking& ranking();
  // The rank in the row's sequence columns. The row must last as long as this object.
  core::RankId add(Row row);
  // Once the new timeline is known.
  void plan(std::span<const StoredVersion> stored, std::span<const core::Run> runs);
  // A row with the sequence columns that a version of this period is to have, or no row to leave them as they are.
  Row values_for(Period period) { return row_of(ranking().rank_of(period)); }
  // Stores the new steps.
  void write();
  // Tells the journal what write() or forget() has stored.
  void report(Recorder& journal) const;
  Row key() const { return key_; }

  // For an operation that has just changed the key's versions. Each stores what is left of the ranks.
  void forget(Time first, Time last);
  void prune(Time before);
  // After one of those two, all the key's versions, each with what values_for() would give.
  void for_each_version(Callback<StoredVersion&, Row> visit);

 private:
  int compare(core::RankId left, core::RankId right) override;
  core::RankStep step_until(Time time) override;
  std::span<const core::RankedVersion> versions() override;
  core::RankId lowest() override { return add(make_row(table_.width())); }
  Time evidence_after(Time time) override { return evidence_.first_after(key_, time); }

  Row row_of(core::RankId rank) const;
  core::RankStep read(RankStore::Step step);
  void put(core::RankStep step, bool may_replace);
  Vector<core::RankStep> all_steps();
  void replace_steps(std::span<const core::RankStep> old_steps, std::span<const core::RankStep> steps);

  Store& store_;
  const Table& table_;
  Evidence& evidence_;
  Row key_;
  Snapshot snapshot_;
  RankStore records_;

  Vector<Row> rows_;
  core::Ranking* ranking_ = nullptr;
  Time last_stored_ = kDawn;
  bool has_stored_ = false;
  // Each with the rank that was there before, or no row.
  Vector<RankStore::Step> changes_;

  bool has_versions_ = false;
  Vector<StoredVersion> stored_;
  Vector<core::RankedVersion> versions_;
  std::span<const core::RankStep> steps_;
};

// For a bulk operation: visits, once, each key that has a step from `first` to `last`, both included.
void for_each_ranked_key(Store& store, Snapshot snapshot, Time first, Time last, Callback<KeyRanks&> visit);

}  // namespace zipper
