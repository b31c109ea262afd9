// Which new observation gives a version its ignored and overwritten values.
#include <gtest/gtest.h>

#include "support/stored_key.h"

namespace zipper::core::test {
namespace {

std::string newest(const std::string& period, StoredKey key, const std::string& observations) {
  const std::vector<Observation> observed = parse_observations(observations);
  const Observation* found = newest_within(parse_period(period), parse_versions(key.history()), observed, key);
  return found == nullptr ? "none" : spell(found->at);
}

TEST(NewestWithin, IsTheLastObservationInThePeriod) {
  EXPECT_EQ(newest("1-", StoredKey("a 1-"), "a 2, a 4"), "4");
  EXPECT_EQ(newest("1-3", StoredKey("a 1-"), "a 2, a 3, b 4"), "3");
}

TEST(NewestWithin, IsNoneIfAllLieOutside) {
  EXPECT_EQ(newest("3-4", StoredKey("a 3-4"), "b 2"), "none");
  EXPECT_EQ(newest("3-4", StoredKey("a 3-4"), "b 5"), "none");
}

TEST(NewestWithin, YieldsToALaterSighting) { EXPECT_EQ(newest("1-", StoredKey().load("a 1, a 5"), "a 3"), "none"); }

TEST(NewestWithin, YieldsToALaterSnapshot) {
  EXPECT_EQ(newest("1-", StoredKey().load("a 1, a 5", {1, 5}), "a 3"), "none");
}

TEST(NewestWithin, YieldsToTheLaterStartOfAVersionThatItJoins) {
  EXPECT_EQ(newest("1-", StoredKey("a 3-"), "a 1"), "none");
}

TEST(NewestWithin, WinsOverAnEarlierArrivalOfItsOwnDay) {
  EXPECT_EQ(newest("1-", StoredKey("a 1-"), "a 1"), "1");
  EXPECT_EQ(newest("1-", StoredKey().load("a 1, a 5"), "a 5"), "5");
}

TEST(NewestWithin, DoesNotYieldToWhatWasSeenAfterThePeriod) {
  EXPECT_EQ(newest("1-3", StoredKey().load("a 1, b 4, b 5"), "a 2"), "2");
}

TEST(NewestWithin, IsNeverADeleteOrARetraction) {
  StoredKey key("a 1-");
  EXPECT_EQ(newest("1-", key, "gone 2"), "none");
  const Observation retraction{Time{2}, kRetracted, false};
  EXPECT_EQ(newest_within(parse_period("1-"), parse_versions(key.history()), {&retraction, 1}, key), nullptr);
}

}  // namespace
}  // namespace zipper::core::test
