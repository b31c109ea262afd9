// One key's versions in memory: the step between the store, which has rows, and the core, which has times and ids.
// It plans one new timeline and writes nothing. It lives in a context that is reset after the key.
#pragma once

#include "apply/key_values.h"
#include "core/edits.h"
#include "core/plan.h"
#include "core/resolve.h"
#include "evidence/evidence.h"
#include "store/reader.h"

namespace zipper {

using core::Observation;

class JournalLookup;
class KeyExtracts;
class KeyRanks;
class KeyRecall;

inline core::Clock clock_of(const Table& table) { return {table.present(), table.has_horizon()}; }

// As core::stamp(). A tick that is coarser than a microsecond is stepped past only once it is over.
Time stamp_after(const Calendar& calendar, Time latest, bool latest_is_own);

class KeyHistory final : public core::KeyState {
 public:
  // No other transaction can write the key. `snapshot` sees all its versions; nullptr if it is known to have none.
  KeyHistory(Store& store, Evidence& evidence, Row key, Snapshot snapshot)
      : store_(store), table_(store.table()), evidence_(evidence), key_(key), snapshot_(snapshot), values_(store) {}

  // Spares a read where the version with the open end is at hand.
  void know_current(const StoredVersion& current);
  // Likewise where a scan has found all versions that matter from `from` on.
  void know_versions(std::span<const StoredVersion> versions, Time from);
  // The stored versions: at least those that end at or after `from`, up to the first that starts after `until`, and the
  // last.
  std::span<StoredVersion> versions_from(Time from, Time until = kNever);
  const StoredVersion* version_at(Time time);
  // The version that an undated write replaces.
  const StoredVersion* current();
  // The last version, read by itself, however long ago it ended.
  std::optional<StoredVersion> last() const;
  bool is_observed_after(Time time);
  // The time for an undated write.
  Time stamp();
  // For a key of an undated snapshot, which is evidence enough.
  void leave_no_undated_sighting() { sights_undated_ = false; }

  // The row must last as long as this object. With `has_ids`, its surrogate columns are filled for a new version.
  ValueId add_row(Row row, bool has_ids = false) { return values_.add_row(row, has_ids); }
  Row row(ValueId value) const { return values_.row(value); }
  KeyValues& values() { return values_; }
  const KeyValues& values() const { return values_; }

  // Lets a late write recall the key's earlier inputs. nullptr if the table has no journal.
  void consult(JournalLookup* journal) { journal_ = journal; }

  // Call one of the following to make the plan. The arguments must last as long as this object.

  // There is no plan if the result is empty. Refuses (23502) a rank with a NULL in it.
  const core::Resolution& resolve(const core::KeyLoad& load, core::Filler* filler);
  // Resolves one whole row or deletion. False if it loses by its rank, which it can only if it is `ranked`.
  bool observe(Observation observation, bool ranked = false);
  void retract(Time at, bool of_all_keys);
  // `change` gets each version's part within the period, and may put another value in place of its own.
  const core::Plan& correct(Period period, Callback<Period, ValueId&> change);
  const core::Plan& roll_back(Time time);
  // Joins the neighbours that are equal in the compared columns.
  const core::Plan& compact();
  // Puts these rows, sorted and just as they are, in place of the versions that end at or after `from`. Each
  // continues the stored version that has its start.
  const core::Plan& replace(std::span<const Row> rows, Time from);
  // Adds a version just as it is, in place of those that it overlaps.
  const core::Plan& add_version(Row row);

  Row key() const { return key_; }
  const core::Plan& plan() const { return plan_; }
  bool has_plan() const { return has_plan_; }
  std::span<const core::Input> inputs() const { return inputs_; }
  const core::Resolution& resolution() const { return resolution_; }
  // Empty unless the plan is a correction.
  Period corrected() const { return corrected_; }
  // Whether the plan's rows bring their own ids and audit columns.
  bool is_as_given() const { return as_given_; }
  KeyRanks* ranks() const { return ranks_; }
  std::span<core::Run> runs() const { return plan_.runs; }
  // The versions that the plan's runs and edits refer to.
  std::span<StoredVersion> stored() const { return stored_; }
  Vector<core::Edit> edits() const { return core::edits_between(versions_, plan_.runs); }
  // The whole row to store for a run.
  Row row_for(const core::Run& run) const;

  void take_columns(core::Run& run, std::span<const Column> columns, Row from) {
    run.value = values_.with(run.value, columns, from);
  }
  // Gives each run its surrogate ids: those of the version that it continues, or new ones.
  void give_ids();
  // Makes the row that holds `version` hold `heir` instead, which is one of runs() or nullptr. What is left of that
  // version is inserted anew.
  void reuse_row(std::int32_t version, core::Run* heir) const;

  bool same(ValueId left, ValueId right) override { return same_values(table_.compared, row(left), row(right)); }
  Time evidence_after(Time time) override;
  Time key_list_after(Time time) override { return evidence_.key_list_after(time); }
  bool sights_undated() override { return sights_undated_ && !OidIsValid(table_.follows); }
  bool has_extract_from(Time time) override { return evidence_.has_extract_from(time); }
  KeyExtracts& listed();

 private:
  bool is_sighted_at(Time time) override { return evidence_.is_sighted_at(key_, time); }
  core::Version stretch_at(Time time) override;
  core::Ranking* ranking() override;
  core::RankId rank_of(ValueId value) override;
  core::Recaller* recaller() override;
  core::ExtractFacts* extracts() override;

  void open_ranks();
  void require_ranks(std::span<const core::Input> inputs) const;
  void plan_observations();
  void plan_rewrite(const core::Rewrite& rewrite);
  void plan_periods(std::span<const core::Version> periods);
  void require_sound() const;
  void index_versions();
  bool may_overwrite_past(std::span<const Observation> observations) const;
  Time stamp_at_clock();

  Store& store_;
  const Table& table_;
  Evidence& evidence_;
  Row key_;
  Snapshot snapshot_;
  KeyRanks* ranks_ = nullptr;
  JournalLookup* journal_ = nullptr;
  KeyRecall* recall_ = nullptr;
  KeyExtracts* extracts_ = nullptr;

  Vector<StoredVersion> stored_;
  Time read_from_ = kNever;
  Time read_until_ = kDawn;
  // No evidence lies within this period but at its end.
  Period unobserved_{kNever, kNever};

  KeyValues values_;
  Vector<core::Version> versions_;
  core::Input only_input_{};
  std::span<const core::Input> inputs_;
  core::Resolution resolution_;
  Period corrected_{};
  core::Plan plan_;
  bool has_plan_ = false;
  bool as_given_ = false;
  bool sights_undated_ = true;
};

}  // namespace zipper
