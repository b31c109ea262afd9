#include "core/stored_extracts.h"

#include <algorithm>

#include "core/key_events.h"
#include "core/periods.h"

namespace zipper::core {

void StoredExtracts::store(std::span<const Listings> changed) {
  Vector<Listings>& all = stored_.listings;
  for (const Listings& listings : changed)
    all.insert(std::ranges::upper_bound(all, listings.at, {}, &Listings::at) - all.begin(), listings);
}

Version StoredExtracts::stretch_at(Time time) { return core::stretch_at(stored_.versions, time); }

Time StoredExtracts::gap_start(Time time) { return core::gap_start(stored_.versions, time); }

bool StoredExtracts::has_extract_from(Time time) {
  return (!stored_.full_extracts.empty() && stored_.full_extracts.back() >= time) ||
         (!stored_.listings.empty() && stored_.listings.back().at >= time);
}

Time StoredExtracts::extract_before(Time time) {
  const Time* full = std::ranges::lower_bound(stored_.full_extracts, time);
  const Listings* listed = std::ranges::lower_bound(stored_.listings, time, {}, &Listings::at);
  return std::max(full == stored_.full_extracts.begin() ? kDawn : *(full - 1),
                  listed == stored_.listings.begin() ? kDawn : (listed - 1)->at);
}

Vector<Listings> changed_listings(std::span<const Listings> had, std::span<const Listings> has, KeyFacts& facts) {
  Vector<Listings> changed;
  while (!had.empty() || !has.empty()) {
    const Time at = std::min(had.empty() ? kNever : had.front().at, has.empty() ? kNever : has.front().at);
    const auto take = [&](std::span<const Listings>& all) {
      std::span<const Listing> latest;
      for (; !all.empty() && all.front().at == at; all = all.subspan(1)) latest = all.front().all;
      return latest;
    };
    const std::span<const Listing> before = take(had);
    const std::span<const Listing> after = take(has);
    if (!same_listings(before, after, facts)) changed.push_back({at, after});
  }
  return changed;
}

}  // namespace zipper::core
