// One key's versions in memory: the step between the store, which has rows, and the core, which has times and ids.
// It lives in a context that is reset after the key.
#pragma once

#include "core/edits.h"
#include "evidence/evidence.h"
#include "store/reader.h"
#include "store/writer.h"

namespace zipper {

using core::kAbsent;
using core::Observation;
using core::ValueId;

class KeyHistory final : public core::KeyFacts {
 public:
  // No other transaction can write the key. `snapshot` sees all its versions; nullptr if it is known to have none.
  KeyHistory(Store& store, Evidence& evidence, Row key, Snapshot snapshot)
      : store_(store), table_(store.table()), evidence_(evidence), key_(key), snapshot_(snapshot) {}

  // Spares a read where the current version is at hand.
  void know_current(const StoredVersion& current);
  // Likewise where a scan has found all versions that matter from `from` on.
  void know_versions(std::span<const StoredVersion> versions, Time from);
  // At least those that end at or after `from`.
  std::span<StoredVersion> versions_from(Time from);
  const StoredVersion* version_at(Time time);
  bool is_observed_after(Time time);
  // The time for an undated write.
  Time stamp();

  // The row must last as long as this object. With `has_ids`, its surrogate columns are filled for a new version.
  ValueId add_row(Row row, bool has_ids = false);

  // Each plans a new timeline, and writes nothing.
  const core::Plan& observe(std::span<const Observation> observations, std::span<const Time> snapshots = {});
  const core::Plan& roll_back(Time time);
  std::span<core::Run> runs() const { return plan_.runs; }

  // Gives each run its surrogate ids: those of the version that it continues, or new ones.
  void give_ids();
  // Makes the row that holds the current version hold the next current one. What that row held is inserted anew.
  void reuse_current_row();
  Vector<core::Edit> edits() const { return core::edits_between(versions_, plan_.runs); }
  StoredVersion& stored(std::int32_t version) const { return stored_[version]; }
  // The whole row to store for a run.
  Row row_for(const core::Run& run) const;

  void write(Writer& writer, const core::Edit& edit);
  void write_sightings();
  // Writes all that was planned.
  void write(Writer& writer);

  bool same(ValueId left, ValueId right) override { return same_values(table_.compared, row(left), row(right)); }
  Time evidence_after(Time time) override;

 private:
  struct Value {
    Row row;
    bool has_ids;
  };

  Row row(ValueId value) const { return values_[static_cast<std::size_t>(value)].row; }
  void require_sound() const;
  void index_versions();
  bool overwrites(std::span<const Observation> observations) const;
  void keep_last_joined_values(core::Run& run);
  void keep_newest_values(std::span<const Observation> observations);
  bool take_columns(core::Run& run, std::span<const Column> columns, Row from);

  Store& store_;
  const Table& table_;
  Evidence& evidence_;
  Row key_;
  Snapshot snapshot_;

  Vector<StoredVersion> stored_;
  Time read_from_ = kNever;
  Vector<Time> key_times_;
  Time key_times_after_ = kNever;

  Vector<Value> values_;
  Vector<core::Version> versions_;
  core::Plan plan_;
};

}  // namespace zipper
