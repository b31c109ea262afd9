#include "support/replay.h"

#include <iterator>
#include <set>

#include "support/text.h"

namespace zipper::test {

Replay::Replay(int keys, int keys_per_scope) : keys_per_scope_(keys_per_scope) {
  for (int key = 0; key < keys; ++key) timelines_[key] = {};
}

std::string Replay::apply(const Step& step) {
  if (step.dry_run) {
    Step real = step;
    real.dry_run = false;
    return Replay(*this).apply(real);
  }
  switch (step.action) {
    case Action::Merge:
      return merge(step);
    case Action::Insert:
      return insert(step.rows);
    case Action::Rollback:
      return roll_back(step.at.value_or(0));
    case Action::Retract:
      return retract(step.at.value_or(0));
  }
  return "";
}

std::vector<Version> Replay::versions() const {
  std::vector<Version> all;
  for (const auto& [key, timeline] : timelines_) {
    for (const Version& version : versions_of(key)) all.push_back(version);
  }
  return all;
}

std::vector<Version> Replay::versions_of(int key) const {
  std::vector<Version> versions;
  int held = kAbsent;
  for (const auto& [time, value] : timelines_.at(key)) {
    if (value == held) continue;
    if (held != kAbsent) versions.back().until = time;
    if (value != kAbsent) versions.push_back({.key = key, .value = value, .start = time, .until = std::nullopt});
    held = value;
  }
  return versions;
}

Replay::Change Replay::observe(int key, int time, int value) {
  Timeline& timeline = timelines_.at(key);
  const auto later = timeline.upper_bound(time);
  const int held = later == timeline.begin() ? kAbsent : std::prev(later)->second;
  timeline[time] = value;
  if (value == held) return Unchanged;
  if (held == kAbsent) return Inserted;
  return value == kAbsent ? Deleted : Updated;
}

std::string Replay::merge(const Step& step) {
  std::map<int, std::map<int, Row>> rows_by_time;
  if (step.at) rows_by_time[*step.at] = {};
  int source_rows = 0;
  for (const Row& row : step.rows) {
    if (step.at && row.time != *step.at) continue;
    ++source_rows;
    Row& winner = rows_by_time[row.time].try_emplace(row.key, row).first->second;
    if (row.rank > winner.rank) winner = row;
  }
  std::map<Change, int> counts;
  for (const auto& [time, rows] : rows_by_time) load(step, time, rows, counts);
  return cat(source_rows, "|", counts[Inserted], "|", counts[Updated], "|", counts[Deleted], "|", counts[Unchanged]);
}

void Replay::load(const Step& step, int time, const std::map<int, Row>& rows, std::map<Change, int>& counts) {
  std::set<int> scopes;
  for (const auto& [key, row] : rows) {
    ++counts[observe(key, time, row.value)];
    scopes.insert(key / keys_per_scope_);
  }
  if (!step.snapshot) return;
  for (const auto& [key, timeline] : timelines_) {
    const bool covered = !step.scoped || scopes.contains(key / keys_per_scope_);
    if (covered && !rows.contains(key) && observe(key, time, kAbsent) == Deleted) ++counts[Deleted];
  }
}

std::string Replay::insert(const std::vector<Row>& rows) {
  int changed = 0;
  for (const Row& row : rows) {
    if (observe(row.key, row.time, row.value) != Unchanged) ++changed;
  }
  return cat(changed);
}

std::string Replay::roll_back(int time) {
  int removed = 0;
  int reopened = 0;
  for (const Version& version : versions()) {
    if (version.start > time) ++removed;
    if (version.in_force(time) && version.until) ++reopened;
  }
  for (auto& [key, timeline] : timelines_) timeline.erase(timeline.upper_bound(time), timeline.end());
  return cat(removed, "|", reopened);
}

std::string Replay::retract(int time) {
  int keys_changed = 0;
  for (auto& [key, timeline] : timelines_) {
    const std::vector<Version> before = versions_of(key);
    timeline.erase(time);
    if (versions_of(key) != before) ++keys_changed;
  }
  return cat(keys_changed);
}

}  // namespace zipper::test
