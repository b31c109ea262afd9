#include "support/replay.h"

#include <algorithm>
#include <iterator>
#include <limits>
#include <utility>

#include "support/text.h"

namespace zipper::test {
namespace {

// What a row of a merge stands for, when the key holds `held` at its time.
int filled_in(const Step& step, int value, int held) {
  if (value == kAbsent) return kAbsent;
  Fields fields = fields_of(value);
  const Fields kept = held == kAbsent ? Fields{"NULL", "NULL"} : fields_of(held);
  if (step.partial || (step.ignore_nulls && fields.n == "NULL")) fields.n = kept.n;
  if (step.ignore_nulls && fields.v == "NULL") fields.v = kept.v;
  return value_of(fields);
}

bool follows_deletion(const Step& step, const Row& row) {
  return std::ranges::any_of(step.rows, [&](const Row& other) {
    return other.key == row.key && other.time == row.time && other.rank < row.rank && other.value == kAbsent;
  });
}

}  // namespace

Replay::Replay(int keys, int keys_per_scope, Tag tag) : keys_per_scope_(keys_per_scope), tag_(tag) {
  for (int key = 0; key < keys; ++key) timelines_[key] = {};
}

std::string Replay::refusal(const Step& step) const {
  if (step.undated || step.action == Action::Prune) return "";
  const auto any_row = [&](const auto& is_refused) {
    return std::ranges::any_of(step.rows, [&](const Row& row) { return step.loads(row) && is_refused(row); });
  };
  const int first_allowed = step.action == Action::Retract && pruned_before_ > 0 ? pruned_before_ + 1 : pruned_before_;
  if (step.at && *step.at < first_allowed) return "55000";
  if (any_row([&](const Row& row) { return row.time < first_allowed; })) return "55000";
  const auto is_late = [&](const Row& row) {
    return timelines_.at(row.key).upper_bound(row.time) != timelines_.at(row.key).end();
  };
  return (step.partial || step.ignore_nulls) && any_row(is_late) ? "0A000" : "";
}

bool Replay::repeats_sighting(const Step& step) const {
  if (!step.undated) return false;
  Replay after(*this);
  after.apply(step, std::numeric_limits<int>::max());
  return std::ranges::any_of(step.rows, [&](const Row& row) {
    const auto is_sighting = [&](const auto& each) {
      return each.first > kLastTime && each.second.value == after.held(row.key, each.first - 1);
    };
    return std::ranges::count_if(after.timelines_.at(row.key), is_sighting) > 1;
  });
}

std::string Replay::apply(const Step& step, int now) {
  if (step.dry_run) {
    Step real = step;
    real.dry_run = false;
    return Replay(*this).apply(real, now);
  }
  switch (step.action) {
    case Action::Merge:
      return merge(step);
    case Action::Insert:
    case Action::Update:
    case Action::Delete:
      return write_rows(step, now);
    case Action::Rollback:
      return roll_back(step.at.value_or(0));
    case Action::Retract:
      return retract(step.at.value_or(0));
    case Action::Prune:
      return prune(step.at.value_or(0));
  }
  return "";
}

void Replay::erase(int key) {
  Timeline& timeline = timelines_.at(key);
  std::erase_if(timeline, [](const auto& each) { return !each.second.is_covered; });
  for (auto& [time, observation] : timeline) observation.value = kAbsent;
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
  int before = kAbsent;
  for (const auto& [time, observation] : timelines_.at(key)) {
    const int value = observation.value;
    if (value == before) continue;
    if (before != kAbsent) versions.back().until = time;
    if (value != kAbsent) versions.push_back({.key = key, .value = value, .start = time, .until = std::nullopt});
    before = value;
  }
  return versions;
}

std::optional<int> Replay::tag_of(const Version& version) const {
  if (tag_ == Tag::Overwritten) return overwritten_tags_.at(version.key);
  const Timeline& timeline = timelines_.at(version.key);
  const Observation& last = std::prev(version.until ? timeline.find(*version.until) : timeline.end())->second;
  return last.tag_is_stored ? std::optional(last.tag) : std::nullopt;
}

int Replay::held(int key, int time) const {
  const Timeline& timeline = timelines_.at(key);
  const auto later = timeline.upper_bound(time);
  return later == timeline.begin() ? kAbsent : std::prev(later)->second.value;
}

// The past changes at that time. Only a current version with a later observation is sure to keep its ignored value.
void Replay::disturb(int key, int time) {
  Timeline& timeline = timelines_.at(key);
  for (auto& [at, observation] : timeline) {
    if (at <= time || at != timeline.rbegin()->first) observation.tag_is_stored = false;
  }
}

Replay::Change Replay::observe(int key, int time, int value, int tag) {
  Timeline& timeline = timelines_.at(key);
  const int before = held(key, time);
  if (timeline.lower_bound(time) != timeline.end()) disturbed_keys_.insert(key);
  Observation& observation = timeline[time];
  observation = {value, tag, timeline.upper_bound(time) == timeline.end(), write_, observation.is_covered};
  if (value == before) return Unchanged;
  if (before == kAbsent) return Inserted;
  return value == kAbsent ? Deleted : Updated;
}

// A write sets the overwritten value of each key whose latest row it brought.
void Replay::end_write() {
  for (const int key : std::exchange(disturbed_keys_, {})) disturb(key, timelines_.at(key).rbegin()->first - 1);
  for (const auto& [key, timeline] : timelines_) {
    const auto latest =
        std::find_if(timeline.rbegin(), timeline.rend(), [](const auto& each) { return each.second.value != kAbsent; });
    if (latest != timeline.rend() && latest->second.write == write_) overwritten_tags_[key] = latest->second.tag;
  }
  ++write_;
}

std::string Replay::merge(const Step& step) {
  std::map<int, std::map<int, Row>> rows_by_time;
  if (step.at) rows_by_time[*step.at] = {};
  int source_rows = 0;
  for (const Row& row : step.rows) {
    if (!step.loads(row)) continue;
    ++source_rows;
    Row& winner = rows_by_time[row.time].try_emplace(row.key, row).first->second;
    if (row.rank > winner.rank) winner = row;
  }
  std::map<Change, int> counts;
  for (const auto& [time, rows] : rows_by_time) load(step, time, rows, counts);
  end_write();
  return cat(source_rows, "|", counts[Inserted], "|", counts[Updated], "|", counts[Deleted], "|", counts[Unchanged]);
}

void Replay::load(const Step& step, int time, const std::map<int, Row>& rows, std::map<Change, int>& counts) {
  std::set<int> scopes;
  for (const auto& [key, row] : rows) {
    const int before = step.partial && follows_deletion(step, row) ? kAbsent : held(key, time);
    ++counts[observe(key, time, filled_in(step, row.value, before), row.tag)];
    scopes.insert(key / keys_per_scope_);
  }
  if (!step.snapshot) return;
  for (auto& [key, timeline] : timelines_) {
    const bool covered = !step.scoped || scopes.contains(key / keys_per_scope_);
    if (covered && !rows.contains(key) && observe(key, time, kAbsent, 0) == Deleted) ++counts[Deleted];
    if (covered && (!step.scoped || keys_per_scope_ > 1)) timeline.at(time).is_covered = true;
  }
}

std::string Replay::write_rows(const Step& step, int now) {
  int count = 0;
  for (const Row& row : step.rows) {
    const int time = step.undated ? now : row.time;
    const int before = held(row.key, time);
    if (step.action != Action::Insert && before == kAbsent) continue;
    if (step.action != Action::Insert || row.value != before) ++count;
    observe(row.key, time, row.value, row.tag);
    end_write();
  }
  return cat(count);
}

std::string Replay::roll_back(int time) {
  int removed = 0;
  int reopened = 0;
  for (const Version& version : versions()) {
    if (version.start > time) ++removed;
    if (version.in_force(time) && version.until) ++reopened;
  }
  for (auto& [key, timeline] : timelines_) {
    if (std::erase_if(timeline, [&](const auto& each) { return each.first > time; }) > 0) disturb(key, time);
  }
  return cat(removed, "|", reopened);
}

std::string Replay::retract(int time) {
  int keys_changed = 0;
  for (auto& [key, timeline] : timelines_) {
    const std::vector<Version> before = versions_of(key);
    if (timeline.erase(time) > 0) disturb(key, time);
    if (versions_of(key) != before) ++keys_changed;
  }
  return cat(keys_changed);
}

std::string Replay::prune(int before) {
  int removed = 0;
  for (auto& [key, timeline] : timelines_) {
    int keep_from = before;
    for (const Version& version : versions_of(key)) {
      if (version.until && *version.until <= before) ++removed;
      if (version.in_force(before)) keep_from = version.start;
    }
    timeline.erase(timeline.begin(), timeline.lower_bound(keep_from));
  }
  pruned_before_ = std::max(pruned_before_, before);
  return cat(removed);
}

}  // namespace zipper::test
