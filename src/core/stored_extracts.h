// Answers what the rules of extracts ask from a copy of all that is stored of a key, as an undo has it.
#pragma once

#include "core/key_write.h"

namespace zipper::core {

class StoredExtracts final : public ExtractFacts {
 public:
  // `facts` answer from the same copy.
  StoredExtracts(Stored& stored, KeyFacts& facts) : stored_(stored), facts_(facts) {}

  void store(std::span<const Listings> changed);

  bool same(ValueId left, ValueId right) override { return facts_.same(left, right); }
  Time evidence_after(Time time) override { return facts_.evidence_after(time); }
  Time key_list_after(Time time) override { return facts_.key_list_after(time); }
  bool sights_undated() override { return facts_.sights_undated(); }
  Version stretch_at(Time time) override;
  Time gap_start(Time time) override;
  bool is_snapshot(Time time) override { return std::ranges::binary_search(stored_.snapshots, time); }
  Time pruned_before() override { return stored_.pruned_before; }
  bool has_extract_from(Time time) override;
  Time extract_before(Time time) override;
  std::span<const Time> full_extracts() override { return stored_.full_extracts; }
  Vector<Listing> listings_from(Time time) override { return latest_listings<Listings>(stored_.listings, time); }

 private:
  Stored& stored_;
  KeyFacts& facts_;
};

// What must be stored on top of `had` to give the listings of `has`. Both are as in Stored.
Vector<Listings> changed_listings(std::span<const Listings> had, std::span<const Listings> has, KeyFacts& facts);

}  // namespace zipper::core
