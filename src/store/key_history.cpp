#include "store/key_history.h"

namespace zipper {

void KeyHistory::know_current(const StoredVersion& current) {
  stored_.push_back(current);
  read_from_ = current.period.start + 1;
}

std::span<StoredVersion> KeyHistory::versions_from(Time from) {
  if (from < read_from_ && snapshot_ != nullptr) {
    stored_ = read_versions(store_, key_, from, snapshot_);
    read_from_ = from;
    require_sound();
  }
  return stored_;
}

void KeyHistory::know_versions(std::span<const StoredVersion> versions, Time from) {
  for (const StoredVersion& version : versions) stored_.push_back(version);
  read_from_ = from;
  require_sound();
}

void KeyHistory::require_sound() const {
  for (std::size_t index = 0; index < stored_.size(); ++index) {
    const Period period = stored_[index].period;
    if (period.is_empty() || (index > 0 && stored_[index - 1].period.end > period.start)) refuse_damaged(table_);
  }
}

const StoredVersion* KeyHistory::version_at(Time time) {
  const std::span<StoredVersion> versions = versions_from(time);
  const auto found = std::ranges::upper_bound(versions, time, {}, [](const StoredVersion& v) { return v.period.end; });
  return found != versions.end() && found->period.contains(time) ? &*found : nullptr;
}

Time KeyHistory::evidence_after(Time time) {
  if (time < key_times_after_) {
    key_times_ = evidence_.key_times_after(key_, time);
    key_times_after_ = time;
  }
  return std::min(core::first_after(key_times_, time), core::first_after(evidence_.snapshots_after(time), time));
}

bool KeyHistory::is_observed_after(Time time) {
  const std::span<StoredVersion> versions = versions_from(time);
  return (!versions.empty() && versions.back().period.last_boundary() > time) || evidence_after(time) != kNever;
}

Time KeyHistory::stamp() {
  const Calendar& calendar = table_.calendar;
  const Time clock = calendar.clock();
  const std::span<StoredVersion> versions = versions_from(clock);
  Time latest = versions.empty() ? kDawn : versions.back().period.last_boundary();
  const bool is_own = !versions.empty() && versions.back().is_own();
  for (Time next = evidence_after(clock + -calendar.step()); next != kNever; next = evidence_after(next)) {
    latest = std::max(latest, next);
  }
  return core::stamp(clock, latest, is_own, calendar.step());
}

ValueId KeyHistory::add_row(Row row, bool has_ids) {
  values_.push_back({row, has_ids});
  return static_cast<ValueId>(values_.size() - 1);
}

void KeyHistory::index_versions() {
  for (const StoredVersion& version : stored_) versions_.push_back({version.period, add_row(version.row)});
}

bool KeyHistory::overwrites(std::span<const Observation> observations) const {
  return !table_.overwritten.empty() && std::ranges::any_of(observations, [&](const Observation& observation) {
    return observation.value >= ValueId{0} &&
           (stored_.empty() || !same_values(table_.overwritten, row(observation.value), stored_.back().row));
  });
}

const core::Plan& KeyHistory::observe(std::span<const Observation> observations, std::span<const Time> snapshots) {
  versions_from(std::min(observations.empty() ? kNever : observations.front().at,
                         snapshots.empty() ? kNever : snapshots.front()));
  if (overwrites(observations)) versions_from(kDawn);
  index_versions();
  plan_ = core::observe(versions_, observations, snapshots, *this);
  if (!plan_.runs.empty() && (!table_.ignored.empty() || !table_.overwritten.empty())) keep_newest_values(observations);
  return plan_;
}

const core::Plan& KeyHistory::roll_back(Time time) {
  versions_from(time);
  index_versions();
  plan_.runs = core::roll_back(versions_, time);
  return plan_;
}

// Tells whether that changed the run's row.
bool KeyHistory::take_columns(core::Run& run, std::span<const Column> columns, Row from) {
  if (same_values(columns, row(run.value), from)) return false;
  const Value old = values_[static_cast<std::size_t>(run.value)];
  run.value = add_row(table_.copy(old.row), old.has_ids);
  copy_values(columns, from, row(run.value));
  return true;
}

// Of equal neighbours that join, the first lives on, but the last has the newest ignored values.
void KeyHistory::keep_last_joined_values(core::Run& run) {
  auto* version =
      std::ranges::lower_bound(stored_, run.period.end, {}, [](const StoredVersion& v) { return v.period.start; });
  while (version != stored_.begin() && (--version)->period.start > run.period.start) {
    if (!same_values(table_.compared, version->row, row(run.value))) continue;
    take_columns(run, table_.ignored, version->row);
    return;
  }
}

void KeyHistory::keep_newest_values(std::span<const Observation> observations) {
  const Observation* newest = nullptr;
  bool changed = false;
  for (core::Run& run : plan_.runs) {
    const bool was_closed = run.version != core::kNoVersion && !versions_[run.version].period.is_open();
    if (was_closed && &run != &plan_.runs.back()) continue;
    newest = core::newest_within(run.period, versions_, observations, *this);
    if (newest == nullptr) keep_last_joined_values(run);
    changed = newest != nullptr && take_columns(run, table_.ignored, row(newest->value));
  }
  if (newest != nullptr || !stored_.empty()) {
    const Row from = newest != nullptr ? row(newest->value) : stored_.back().row;
    for (core::Run& run : plan_.runs) changed = take_columns(run, table_.overwritten, from) || changed;
  }
  // Without a trace, an older row that came later would pass for the newest.
  if (changed && newest != nullptr && !newest->dated && newest->at != plan_.runs.back().period.start) {
    plan_.sightings.push_back(newest->at);
  }
}

void KeyHistory::give_ids() {
  if (table_.surrogates.empty()) return;
  for (core::Run& run : plan_.runs) {
    if (run.version != core::kNoVersion) {
      take_columns(run, table_.surrogates, stored_[run.version].row);
    } else if (!values_[static_cast<std::size_t>(run.value)].has_ids) {
      run.value = add_row(table_.copy(row(run.value)), true);
      for (const Column& column : table_.surrogates)
        row(run.value).set(column.index, store_.default_value(column.index));
    }
  }
}

void KeyHistory::reuse_current_row() {
  const auto current = static_cast<std::int32_t>(versions_.size()) - 1;
  for (core::Run& run : plan_.runs) {
    if (run.period.is_open()) {
      run.version = current;
    } else if (run.version == current) {
      run.version = core::kNoVersion;
    }
  }
}

Row KeyHistory::row_for(const core::Run& run) const {
  const Row result = table_.copy(row(run.value));
  table_.set_period(result, run.period);
  return result;
}

void KeyHistory::write(Writer& writer, const core::Edit& edit) {
  CHECK_FOR_INTERRUPTS();
  switch (edit.kind) {
    case core::Edit::Kind::kRemove:
      return writer.remove(stored_[edit.run.version]);
    case core::Edit::Kind::kSet:
      return writer.update(stored_[edit.run.version], row_for(edit.run));
    case core::Edit::Kind::kInsert:
      return writer.insert(row_for(edit.run));
  }
}

void KeyHistory::write_sightings() {
  for (const Time time : plan_.sightings) evidence_.add_sighting(time, key_);
}

void KeyHistory::write(Writer& writer) {
  give_ids();
  if (!stored_.empty() && stored_.back().period.is_open() && writer.may_reuse(stored_.back()) && !plan_.runs.empty() &&
      plan_.runs.back().period.is_open()) {
    reuse_current_row();
  }
  for (const core::Edit& edit : edits()) write(writer, edit);
  write_sightings();
}

}  // namespace zipper
