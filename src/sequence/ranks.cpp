#include "sequence/ranks.h"

#include "journal/recorder.h"
#include "sequence/order.h"
#include "store/row_sorter.h"

namespace zipper {

using core::RankedVersion;
using core::RankId;
using core::RankStep;

KeyRanks::KeyRanks(Store& store, Evidence& evidence, Row key, Snapshot snapshot)
    : store_(store),
      table_(store.table()),
      evidence_(evidence),
      key_(key),
      snapshot_(snapshot),
      records_(table_, key) {}

core::Ranking& KeyRanks::ranking() {
  if (ranking_ == nullptr) ranking_ = make<core::Ranking>(static_cast<core::RankFacts&>(*this));
  return *ranking_;
}

RankId KeyRanks::add(Row row) {
  rows_.push_back(row);
  return static_cast<RankId>(rows_.size() - 1);
}

Row KeyRanks::row_of(RankId rank) const {
  return rank == core::kNoRank ? Row{} : rows_[static_cast<std::size_t>(rank)];
}

int KeyRanks::compare(RankId left, RankId right) { return compare_ranks(table_, row_of(left), row_of(right)); }

RankStep KeyRanks::read(RankStore::Step step) { return {step.at, add(step.rank)}; }

RankStep KeyRanks::step_until(Time time) {
  const std::optional<RankStore::Step> step = records_.until(time);
  if (!step) return {};
  has_stored_ = true;
  last_stored_ = std::max(last_stored_, step->at);
  return read(*step);
}

std::span<const RankedVersion> KeyRanks::versions() {
  if (snapshot_ == nullptr || std::exchange(has_versions_, true)) return versions_;
  stored_ = read_versions(store_, key_, kDawn, snapshot_);
  for (const StoredVersion& version : stored_) versions_.push_back({version.period, add(version.row)});
  return versions_;
}

void KeyRanks::plan(std::span<const StoredVersion> stored, std::span<const core::Run> runs) {
  Vector<RankedVersion> versions;
  for (const StoredVersion& version : stored) versions.push_back({version.period, add(version.row)});
  ranking().plan(versions, runs);
}

// A step without a rank only removes the one that is there.
void KeyRanks::put(RankStep step, bool may_replace) {
  const Row before = may_replace ? records_.remove(step.at) : Row{};
  if (step.rank != core::kNoRank) records_.add({step.at, row_of(step.rank)});
  if (table_.settings.journal) changes_.push_back({step.at, before});
}

void KeyRanks::write() {
  for (const RankStep& step : ranking().new_steps()) put(step, has_stored_ && step.at <= last_stored_);
  for (const Time time : ranking().sightings()) evidence_.add_sighting(time, key_);
}

void KeyRanks::report(Recorder& journal) const {
  for (const Time time : ranking_ != nullptr ? ranking_->sightings() : std::span<const Time>()) journal.sighted(time);
  for (const RankStore::Step& change : changes_) journal.ranked(change.at, change.rank);
}

Vector<RankStep> KeyRanks::all_steps() {
  Vector<RankStep> steps;
  for (const RankStore::Step& step : records_.all()) steps.push_back(read(step));
  return steps;
}

void KeyRanks::replace_steps(std::span<const RankStep> old_steps, std::span<const RankStep> steps) {
  const auto has = [](std::span<const RankStep> among, RankStep step) {
    const auto found = std::ranges::lower_bound(among, step.at, {}, &RankStep::at);
    return found != among.end() && found->at == step.at && found->rank == step.rank;
  };
  for (const RankStep& step : old_steps) {
    if (!has(steps, step)) put({step.at}, true);
  }
  for (const RankStep& step : steps) {
    if (!has(old_steps, step)) put(step, false);
  }
  steps_ = steps;
}

void KeyRanks::forget(Time first, Time last) {
  const Vector<RankStep> steps = all_steps();
  replace_steps(steps, core::steps_after_forgetting(steps, first, last, *this));
}

void KeyRanks::prune(Time before) {
  const Vector<RankStep> steps = all_steps();
  replace_steps(steps, core::steps_after_pruning(steps, before, *this));
}

void KeyRanks::for_each_version(Callback<StoredVersion&, Row> visit) {
  versions();
  for (StoredVersion& version : stored_) visit(version, row_of(core::rank_within(steps_, version.period)));
}

void for_each_ranked_key(Store& store, Snapshot snapshot, Time first, Time last, Callback<KeyRanks&> visit) {
  const Table& table = store.table();
  RowSorter keys(table, table.key.all(), {}, 0);
  list_ranked_keys(table, first, last, [&](Row key) {
    keys.start_with_key(key);
    keys.add();
  });
  Evidence evidence(table);
  keys.for_each_key([&](Row key) {
    KeyRanks ranks(store, evidence, key, snapshot);
    visit(ranks);
  });
  evidence.close();
  keys.close();
}

}  // namespace zipper
