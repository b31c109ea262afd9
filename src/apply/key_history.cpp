#include "apply/key_history.h"

#include "core/scheduled.h"
#include "sequence/ranks.h"

namespace zipper {
namespace {

// A row that only scheduled observations follow is as new as an undated one, for the columns that open no version.
std::span<const Observation> as_of_clock(KeyHistory& history, Time clock) {
  const std::span<const Observation> observations = history.observations();
  if (observations.empty() || observations.back().at > clock) return observations;
  const Time at = observations.back().at;
  Time next = history.evidence_after(at);
  for (const core::Version& version : history.versions()) {
    if (version.period.end > at)
      next = std::min(next, version.period.start > at ? version.period.start : version.period.end);
  }
  if (next <= clock || next == kNever) return observations;
  Vector<Observation> marked;
  for (const Observation& observation : observations) marked.push_back(observation);
  marked.back().dated = false;
  return marked;
}

}  // namespace

void KeyHistory::know_current(const StoredVersion& current) {
  stored_.push_back(current);
  read_from_ = current.period.start + 1;
  read_until_ = kNever;
}

void KeyHistory::know_versions(std::span<const StoredVersion> versions, Time from) {
  for (const StoredVersion& version : versions) stored_.push_back(version);
  read_from_ = from;
  read_until_ = kNever;
  require_sound();
}

std::span<StoredVersion> KeyHistory::versions_from(Time from, Time until) {
  if (snapshot_ == nullptr || (from >= read_from_ && until <= read_until_)) return stored_;
  // A caller that steps forward through time must not read anew at each step.
  if (from >= read_from_) {
    from = read_from_;
    until = kNever;
  }
  stored_ = read_versions(store_, key_, from, snapshot_, until);
  read_from_ = from;
  read_until_ = stored_.size() <= 1 || stored_[stored_.size() - 2].period.start <= until ? kNever : until;
  require_sound();
  return stored_;
}

void KeyHistory::require_sound() const {
  for (std::size_t index = 0; index < stored_.size(); ++index) {
    const Period period = stored_[index].period;
    if (period.is_empty() || (index > 0 && stored_[index - 1].period.end > period.start)) refuse_damaged(table_);
  }
}

const StoredVersion* KeyHistory::version_at(Time time) {
  const std::span<StoredVersion> versions = versions_from(time, time);
  const auto found = std::ranges::upper_bound(versions, time, {}, [](const StoredVersion& v) { return v.period.end; });
  return found != versions.end() && found->period.contains(time) ? &*found : nullptr;
}

const StoredVersion* KeyHistory::current() {
  for (const StoredVersion& version : versions_from(table_.calendar.clock())) {
    if (table_.is_current(version.period)) return &version;
  }
  return nullptr;
}

std::optional<StoredVersion> KeyHistory::last() const {
  if (snapshot_ == nullptr) return std::nullopt;
  const Vector<StoredVersion> ends = read_versions(store_, key_, kDawn, snapshot_, kDawn);
  return ends.empty() ? std::nullopt : std::optional(ends.back());
}

Time KeyHistory::evidence_after(Time time) {
  if (!unobserved_.contains(time)) unobserved_ = {time, evidence_.first_after(key_, time)};
  return unobserved_.end;
}

bool KeyHistory::is_observed_after(Time time) {
  const std::span<StoredVersion> versions = versions_from(time, time);
  return (!versions.empty() && versions.back().period.last_boundary() > time) || evidence_after(time) != kNever;
}

// What lies ahead is scheduled, and stays. But what has happened since the transaction began would cut the write short
// at once, and so lose it.
Time KeyHistory::stamp_at_clock() {
  const Time clock = table_.calendar.clock();
  const Period meanwhile{clock + 1, table_.calendar.wall_clock() + 1};
  const bool is_overtaken = std::ranges::any_of(versions_from(clock), [&](const StoredVersion& version) {
    return !version.is_own() && (meanwhile.contains(version.period.start) || meanwhile.contains(version.period.end));
  });
  if (is_overtaken || (!meanwhile.is_empty() && meanwhile.contains(evidence_after(clock)))) {
    ereport(
        ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
        errmsg("could not serialize access to a key of table \"%s\"", table_.name),
        errdetail("The key has been observed since this transaction began, and an undated write would precede that."),
        errhint("Retry the transaction."));
  }
  return clock;
}

Time KeyHistory::stamp() {
  if (table_.has_horizon()) return stamp_at_clock();
  const Calendar& calendar = table_.calendar;
  const Time clock = calendar.clock();
  const Time present = table_.present();
  Time latest = kDawn;
  bool is_own = false;
  for (const StoredVersion& version : versions_from(clock)) {
    if (version.period.start > present) break;
    latest = version.period.end > present ? version.period.start : version.period.end;
    is_own = version.is_own();
  }
  for (Time next = evidence_after(clock + -calendar.step()); next <= present; next = evidence_after(next)) {
    latest = std::max(latest, next);
  }
  // Another transaction's clock may be ahead of ours, but not by a day.
  if (latest > clock + 2 * (ticks(calendar.latest_writable()) - ticks(clock))) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("table \"%s\" has scheduled versions that zipper does not know of", table_.name),
            errhint("Call zipper_track again."));
  }
  return core::stamp(clock, latest, is_own, calendar.step());
}

bool KeyHistory::admits(Time at, Row ranked, bool dated) {
  if (table_.sequence.empty()) return true;
  if (ranks_ == nullptr) ranks_ = make<KeyRanks>(store_, evidence_, key_, snapshot_);
  return ranks_->admits(at, ranked, dated, versions_from(at, at));
}

ValueId KeyHistory::add_row(Row row, bool has_ids) {
  values_.push_back({row, has_ids});
  return static_cast<ValueId>(values_.size() - 1);
}

void KeyHistory::index_versions() {
  for (const StoredVersion& version : stored_) versions_.push_back({version.period, add_row(version.row)});
}

// Only then do all versions have to be read.
bool KeyHistory::may_overwrite_past() const {
  if (table_.overwritten.empty() || observations_.empty()) return false;
  const Observation& last = observations_.back();
  if (last.dated && !table_.has_horizon() && !stored_.empty() && last.at < stored_.back().period.start) return false;
  return std::ranges::any_of(observations_, [&](const Observation& observation) {
    return observation.value >= ValueId{0} &&
           (stored_.empty() || !same_values(table_.overwritten, row(observation.value), stored_.back().row));
  });
}

const core::Plan& KeyHistory::observe(std::span<const Observation> observations, std::span<const Time> snapshots) {
  observations_ = observations;
  Period times{kNever, kDawn};
  if (!observations.empty()) times = {observations.front().at, observations.back().at};
  if (!snapshots.empty()) times = {std::min(times.start, snapshots.front()), std::max(times.end, snapshots.back())};
  versions_from(times.start, times.end);
  if (may_overwrite_past()) versions_from(kDawn);
  index_versions();
  plan_ = core::observe(versions_, observations, snapshots, *this);
  if (!plan_.runs.empty() && (!table_.ignored.empty() || !table_.overwritten.empty())) {
    if (table_.has_horizon()) observations = as_of_clock(*this, table_.calendar.clock());
    core::keep_newest_values(plan_, versions_, observations, *this, *this);
  }
  return plan_;
}

const core::Plan& KeyHistory::replace_portions(std::span<const core::Version> portions) {
  portions_ = portions;
  if (!table_.overwritten.empty()) versions_from(kDawn);
  versions_from(portions.front().period.start, portions.back().period.end);
  index_versions();
  plan_ = core::replace_portions(versions_, portions, *this);
  if (!plan_.runs.empty() && (!table_.ignored.empty() || !table_.overwritten.empty())) {
    Vector<Observation> starts;
    for (const core::Version& portion : portions) starts.push_back({portion.period.start, portion.value, true});
    core::keep_newest_values(plan_, versions_, starts, *this, *this);
    core::keep_present_values(plan_, portions, table_.present(), *this);
  }
  if (table_.has_horizon()) core::drop_sightings(plan_.sightings, core::overruled_by(portions, table_.present()));
  return plan_;
}

const core::Plan& KeyHistory::correct(Period period, Callback<Period, ValueId&> change) {
  corrected_ = period;
  versions_from(period.start, period.end);
  index_versions();
  const Vector<core::Version> parts = core::portions_within(versions_, period);
  for (core::Version& part : parts) {
    CHECK_FOR_INTERRUPTS();
    change(part.period, part.value);
  }
  plan_ = core::replace_portions(versions_, parts, *this);
  if (table_.has_horizon()) core::drop_sightings(plan_.sightings, core::overruled_by(period, table_.present()));
  // The last version keeps its ignored values, the newest, even where it joins an earlier one.
  if (!plan_.runs.empty() && plan_.runs.back().period.end == versions_.back().period.end &&
      plan_.runs.back().period.start < versions_.back().period.start) {
    take_columns(plan_.runs.back(), table_.ignored, stored_.back().row);
  }
  return plan_;
}

const core::Plan& KeyHistory::roll_back(Time time) {
  versions_from(time);
  index_versions();
  plan_.runs = core::roll_back(versions_, time);
  return plan_;
}

const core::Plan& KeyHistory::replace(std::span<const Row> rows, Time from) {
  as_given_ = true;
  versions_from(from);
  index_versions();
  std::int32_t version = 0;
  for (; version < std::ssize(versions_) && versions_[version].period.end < from; ++version) {
    plan_.runs.push_back({versions_[version].period, versions_[version].value, version});
  }
  Vector<Column> kept;
  for (const Column& column : table_.columns) {
    if (column.is_data() || column.kind == ColumnKind::kSurrogate || column.kind == ColumnKind::kAudit)
      kept.push_back(column);
  }
  for (const Row given : rows) {
    const Period period = table_.period(given);
    while (version < std::ssize(versions_) && versions_[version].period.start < period.start) ++version;
    if (version < std::ssize(versions_) && versions_[version].period.start == period.start) {
      plan_.runs.push_back({period, with(versions_[version].value, kept, given), version});
    } else {
      plan_.runs.push_back({period, add_row(given, true), core::kNoVersion});
    }
  }
  return plan_;
}

const core::Plan& KeyHistory::add_version(Row row) {
  as_given_ = true;
  const Period period = table_.period(row);
  versions_from(period.start, period.end);
  index_versions();
  plan_.runs = core::with_version(versions_, {period, add_row(row, true)});
  return plan_;
}

ValueId KeyHistory::with(ValueId value, std::span<const Column> columns, Row from) {
  if (identical_values(columns, row(value), from)) return value;
  const Value old = values_[static_cast<std::size_t>(value)];
  const ValueId changed = add_row(table_.copy(old.row), old.has_ids);
  copy_values(columns, from, row(changed));
  return changed;
}

ValueId KeyHistory::take(ValueId value, core::Uncompared columns, ValueId from) {
  const std::span<const Column> taken = columns == core::Uncompared::kIgnored ? table_.ignored : table_.overwritten;
  return same_values(taken, row(value), row(from)) ? value : with(value, taken, row(from));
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

void KeyHistory::reuse_row(std::int32_t version, core::Run* heir) const {
  for (core::Run& run : plan_.runs) {
    if (run.version == version) run.version = core::kNoVersion;
  }
  if (heir != nullptr) heir->version = version;
}

Row KeyHistory::row_for(const core::Run& run) const {
  const Row result = table_.copy(row(run.value));
  table_.set_period(result, run.period);
  return result;
}

}  // namespace zipper
