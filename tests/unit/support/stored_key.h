// One key of a tracked table, kept as the server keeps it: versions, sightings and the times of snapshots.
#pragma once

#include <set>

#include "core/edits.h"
#include "support/notation.h"

namespace zipper::core::test {

// Makes the edits one by one, and fails the test if a version is empty or two overlap after any of them.
std::vector<Version> apply_edits(std::span<const Version> versions, std::span<const Edit> edits);

class StoredKey final : public KeyFacts {
 public:
  // As if the versions had been adopted.
  explicit StoredKey(const std::string& versions = "") : versions_(parse_versions(versions)) {}

  // At those of the snapshots for which it has no observation, the key is absent.
  StoredKey& load(const std::string& observations, const std::vector<int>& snapshots = {});
  StoredKey& write_undated(const std::string& value, int clock);
  StoredKey& roll_back_to(int day);
  StoredKey& retract(int day);

  std::string history() const { return list(versions_); }
  std::string sightings() const { return list(sightings_); }

  // Of the last operation.
  std::string outcomes() const;
  // For each version that it left in the part that it read, the stored one that it continues, or "new".
  const std::string& origins() const { return origins_; }
  std::size_t edits() const { return edits_; }
  int evidence_lookups() const { return evidence_lookups_; }

  bool same(ValueId left, ValueId right) override { return word_of(left) == word_of(right); }
  Time evidence_after(Time time) override;

 private:
  std::span<const Version> versions_from(Time time) const;
  void take_in(std::span<const Observation> observations, std::span<const Time> snapshots);
  void replace(std::span<const Version> tail, std::span<const Run> runs);
  void forget_evidence(Period period);

  std::vector<Version> versions_;
  std::set<Time> sightings_;
  std::set<Time> snapshots_;

  Vector<Outcome> outcomes_;
  std::string origins_;
  std::size_t edits_ = 0;
  int evidence_lookups_ = 0;
};

}  // namespace zipper::core::test
