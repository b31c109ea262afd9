// Answers what the rules of extracts ask about one key. It lives in a context that is reset after the key.
#pragma once

#include "apply/key_history.h"
#include "extracts/listings.h"

namespace zipper {

class KeyExtracts final : public core::ExtractFacts {
 public:
  KeyExtracts(const Table& table, Evidence& evidence, KeyHistory& history)
      : table_(table), evidence_(evidence), history_(history) {}

  // Those at `from` or later, and maybe earlier ones, whether or not others have taken their place.
  std::span<const SerialListings> stored_from(Time from);

  bool same(ValueId left, ValueId right) override { return history_.same(left, right); }
  Time evidence_after(Time time) override { return evidence_.first_after(history_.key(), time); }
  Time key_list_after(Time time) override { return evidence_.key_list_after(time); }
  bool sights_undated() override { return history_.sights_undated(); }
  core::Version stretch_at(Time time) override;
  Time gap_start(Time time) override;
  bool is_snapshot(Time time) override { return evidence_.is_snapshot(history_.key(), time); }
  Time pruned_before() override { return evidence_.extracts().pruned_before(); }
  bool has_extract_from(Time time) override { return evidence_.extracts().has_any_from(time); }
  Time extract_before(Time time) override { return evidence_.extracts().before(time); }
  std::span<const Time> full_extracts() override { return evidence_.extracts().full(); }
  Vector<core::Listing> listings_from(Time time) override { return core::latest_listings(stored_from(time), time); }

 private:
  const Table& table_;
  Evidence& evidence_;
  KeyHistory& history_;
  Time read_from_ = kNever;
  Vector<SerialListings> stored_;
  // The stretch that was last asked for. Its id spares a comparison of rows.
  core::Version last_stretch_{{kNever, kNever}, kAbsent};
};

}  // namespace zipper
