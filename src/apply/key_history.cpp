#include "apply/key_history.h"

#include "apply/key_extracts.h"
#include "apply/key_recall.h"
#include "apply/stamping.h"
#include "core/periods.h"
#include "core/refill.h"
#include "sequence/ranks.h"

namespace zipper {

Time stamp_after(const Calendar& calendar, Time latest, bool latest_is_own) {
  const Time clock = calendar.clock();
  const bool runs_ahead = calendar.step() > 1 && latest >= clock && latest >= calendar.wall_clock();
  return core::stamp(clock, latest, latest_is_own, runs_ahead ? 0 : calendar.step());
}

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
  // A plan refers to the versions by their places.
  Assert(!has_plan_);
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
  return (!versions.empty() && versions.back().period.last_boundary() > time) || evidence_after(time) != kNever ||
         has_extract_from(time + 1);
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
  if (table_.stamp != nullptr && has_exact_stamps(table_)) return stamp_of_key(table_, versions_from(clock));
  const Time present = table_.present();
  Time latest = kDawn;
  bool is_own = false;
  for (const StoredVersion& version : versions_from(clock)) {
    if (version.period.start > present) break;
    latest = version.period.end > present ? version.period.start : version.period.end;
    is_own = version.is_own();
  }
  for (Time next = evidence_after(clock + -calendar.step()); next <= present; next = evidence_after(next)) {
    // A sighting at the clock is of this transaction's own unchanged write.
    if (next > clock || std::ranges::binary_search(evidence_.snapshots_after(clock + -1), clock))
      latest = std::max(latest, next);
  }
  for (const core::Listing& listing :
       has_extract_from(clock + 1) ? listed().listings_from(clock + 1) : Vector<core::Listing>()) {
    if (listing.at <= present) latest = std::max(latest, listing.at);
  }
  // Another transaction's clock may be ahead of ours, but not by a day.
  if (latest > clock + 2 * (ticks(calendar.latest_writable()) - ticks(clock))) {
    ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
            errmsg("table \"%s\" has scheduled versions that zipper does not know of", table_.name),
            errhint("Call zipper_track again."));
  }
  return stamp_after(calendar, latest, is_own);
}

core::Version KeyHistory::stretch_at(Time time) {
  const std::span<StoredVersion> versions = versions_from(time, time);
  const auto next = std::ranges::upper_bound(versions, time, {}, [](const StoredVersion& v) { return v.period.end; });
  if (next != versions.end() && next->period.contains(time)) return {next->period, add_row(next->row)};
  return {{time, next != versions.end() ? next->period.start : kNever}, kAbsent};
}

// Any plan needs the ranks, even if it brings none: versions that are cut or joined must keep theirs.
void KeyHistory::open_ranks() {
  if (ranks_ == nullptr && !table_.sequence.empty()) ranks_ = make<KeyRanks>(store_, evidence_, key_, snapshot_);
}

core::Ranking* KeyHistory::ranking() { return ranks_ != nullptr ? &ranks_->ranking() : nullptr; }

core::RankId KeyHistory::rank_of(ValueId value) { return ranks_->add(row(value)); }

core::Recaller* KeyHistory::recaller() {
  if (journal_ == nullptr) return nullptr;
  // A key without versions has nothing to recall, unless a later snapshot has rejected its row.
  if (snapshot_ == nullptr &&
      (inputs_.empty() || !inputs_.front().dated || evidence_after(inputs_.front().at) == kNever))
    return nullptr;
  if (recall_ == nullptr) recall_ = make<KeyRecall>(*journal_, *this, values_);
  return recall_;
}

KeyExtracts& KeyHistory::listed() {
  if (extracts_ == nullptr) extracts_ = make<KeyExtracts>(table_, evidence_, *this);
  return *extracts_;
}

core::ExtractFacts* KeyHistory::extracts() { return &listed(); }

void KeyHistory::require_ranks(std::span<const core::Input> inputs) const {
  for (const Column& column : table_.sequence) {
    if (std::ranges::any_of(
            inputs, [&](const core::Input& input) { return input.ranked && row(input.value).nulls[column.index]; })) {
      ereport(ERROR, errcode(ERRCODE_NOT_NULL_VIOLATION),
              errmsg("null value in sequence column \"%s\" of table \"%s\"", column.name, table_.name));
    }
  }
}

void KeyHistory::index_versions() {
  Assert(!has_plan_);
  has_plan_ = true;
  for (const StoredVersion& version : stored_) versions_.push_back({version.period, add_row(version.row)});
}

// All versions have to be read only if an overwritten value changes.
bool KeyHistory::may_overwrite_past(std::span<const Observation> observations) const {
  if (table_.overwritten.empty() || observations.empty()) return false;
  const Observation& last = observations.back();
  if (last.dated && !table_.has_horizon() && !stored_.empty() && last.at < stored_.back().period.start) return false;
  return std::ranges::any_of(observations, [&](const Observation& observation) {
    return observation.value >= ValueId{0} &&
           (stored_.empty() || !same_values(table_.overwritten, row(observation.value), stored_.back().row));
  });
}

const core::Resolution& KeyHistory::resolve(const core::KeyLoad& load, core::Filler* filler) {
  require_ranks(load.inputs);
  open_ranks();
  inputs_ = load.inputs;
  // Stepping through the periods would read on to the key's last version.
  if (!inputs_.empty() && inputs_.front().has_period()) versions_from(inputs_.front().at, inputs_.back().until);
  core::resolve(load, *this, filler, resolution_);
  if (!resolution_.periods.empty()) {
    plan_periods(resolution_.periods);
  } else if (!resolution_.is_empty()) {
    plan_observations();
  }
  return resolution_;
}

bool KeyHistory::observe(Observation observation, bool ranked) {
  const auto kind = observation.value == kAbsent ? core::Input::Kind::kDeletion : core::Input::Kind::kRow;
  only_input_ = {observation.at, observation.value, kind, observation.dated, ranked};
  return !resolve({{&only_input_, 1}}, nullptr).is_empty();
}

void KeyHistory::retract(Time at, bool of_all_keys) {
  open_ranks();
  core::resolve_retraction(at, of_all_keys, *this, resolution_);
  plan_observations();
}

void KeyHistory::plan_rewrite(const core::Rewrite& rewrite) {
  const bool overwrites = !table_.overwritten.empty() && (!rewrite.periods.empty() || rewrite.new_last_row != kAbsent);
  versions_from(rewrite.from);
  if (overwrites && (stored_.empty() || rewrite.new_last_row == kAbsent ||
                     !same_values(table_.overwritten, row(rewrite.new_last_row), stored_.back().row))) {
    versions_from(kDawn);
  }
  index_versions();
  plan_ = core::plan_rewrite(versions_, rewrite, *this, values_);
}

void KeyHistory::plan_observations() {
  if (resolution_.rewrite) return plan_rewrite(*resolution_.rewrite);
  const std::span<const Observation> observations = resolution_.observations;
  const std::span<const Time> snapshots = resolution_.snapshots;
  Period times{kNever, kDawn};
  if (!observations.empty()) times = {observations.front().at, observations.back().at};
  if (!snapshots.empty()) times = {std::min(times.start, snapshots.front()), std::max(times.end, snapshots.back())};
  versions_from(times.start, times.end);
  if (may_overwrite_past(observations)) versions_from(kDawn);
  index_versions();
  // Without a horizon these rules do not read the clock.
  const core::Clock clock = table_.has_horizon() ? clock_of(table_) : core::Clock{};
  plan_ = core::plan_observations(versions_, observations, snapshots, clock, *this, values_);
  core::finish_refill(plan_, resolution_, clock, values_);
  // A value that is now kept from nothing is NULL, which has not met its column's domain yet.
  for (const Time at : resolution_.passed_on) {
    const ValueId passed = std::ranges::lower_bound(observations, at, {}, &Observation::at)->value;
    for (const Column& column : passed != kAbsent ? table_.columns : std::span<const Column>()) {
      if (column.is_data() && row(passed).nulls[column.index]) check_null(table_, column.index);
    }
  }
}

void KeyHistory::plan_periods(std::span<const core::Version> periods) {
  if (!table_.overwritten.empty()) versions_from(kDawn);
  versions_from(periods.front().period.start, periods.back().period.end);
  index_versions();
  plan_ = core::plan_periods(versions_, periods, clock_of(table_), *this, values_);
  core::keep_recalled_values(plan_, resolution_.recalled, false, clock_of(table_), values_);
}

const core::Plan& KeyHistory::correct(Period period, Callback<Period, ValueId&> change) {
  corrected_ = period;
  open_ranks();
  const Vector<Observation> recalled = core::recall_around({&period, 1}, *this);
  versions_from(period.start, period.end);
  index_versions();
  const Vector<core::Version> parts = core::parts_within(versions_, period);
  for (core::Version& part : parts) {
    CHECK_FOR_INTERRUPTS();
    change(part.period, part.value);
  }
  plan_ = core::plan_correction(versions_, period, parts, clock_of(table_), *this, values_);
  core::keep_recalled_values(plan_, recalled, false, clock_of(table_), values_);
  return plan_;
}

const core::Plan& KeyHistory::roll_back(Time time) {
  versions_from(time);
  index_versions();
  plan_.runs = core::roll_back(versions_, time);
  return plan_;
}

const core::Plan& KeyHistory::compact() {
  open_ranks();
  versions_from(kDawn);
  index_versions();
  plan_ = core::plan_compaction(versions_, *this, values_);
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
      plan_.runs.push_back({period, values_.with(versions_[version].value, kept, given), version});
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

void KeyHistory::give_ids() {
  if (table_.surrogates.empty()) return;
  for (core::Run& run : plan_.runs) {
    if (run.version != core::kNoVersion) {
      take_columns(run, table_.surrogates, stored_[run.version].row);
    } else if (!values_.value(run.value).has_ids) {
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
