// Periods, and the time of an undated write.
#include <gtest/gtest.h>

#include "support/notation.h"

namespace zipper::core::test {
namespace {

TEST(Periods, HoldTheirStartButNotTheirEnd) {
  const Period period{Time{1}, Time{3}};
  EXPECT_TRUE(period.contains(Time{1}));
  EXPECT_FALSE(period.contains(Time{3}));
}

TEST(Periods, OverlapOnlyIfTheyShareATime) {
  EXPECT_TRUE(parse_period("1-3").overlaps(parse_period("3-")));
  EXPECT_FALSE(parse_period("1-2").overlaps(parse_period("3-")));
}

TEST(Periods, ShowAnObservationAtTheirEndUnlessTheyAreOpen) {
  EXPECT_EQ(spell(parse_period("1-2").last_boundary()), "3");
  EXPECT_EQ(spell(parse_period("1-").last_boundary()), "1");
}

TEST(FirstAfter, PassesOverTheTimeItself) {
  const std::vector times{Time{2}, Time{4}};
  EXPECT_EQ(first_after(times, Time{2}), Time{4});
  EXPECT_EQ(first_after(times, Time{4}), kNever);
}

constexpr Time kClock{100};
constexpr bool kOwn = true;
constexpr bool kOthers = false;

TEST(Stamp, IsTheClockIfTheKeyWasLastObservedEarlier) {
  EXPECT_EQ(stamp(kClock, kDawn, kOthers, 1), kClock);
  EXPECT_EQ(stamp(kClock, Time{99}, kOthers, 10), kClock);
}

TEST(Stamp, StepsPastAnotherTransactionsObservation) {
  EXPECT_EQ(stamp(kClock, kClock, kOthers, 1), Time{101});
  EXPECT_EQ(stamp(kClock, Time{150}, kOthers, 10), Time{160});
}

TEST(Stamp, GivesOneTransactionOneVersion) {
  EXPECT_EQ(stamp(kClock, kClock, kOwn, 1), kClock);
  EXPECT_EQ(stamp(kClock, Time{150}, kOwn, 1), Time{150});
}

TEST(Stamp, GivesOneDayOneVersion) {
  EXPECT_EQ(stamp(kClock, kClock, kOthers, 0), kClock);
  EXPECT_EQ(stamp(kClock, Time{101}, kOthers, 0), Time{101});
}

}  // namespace
}  // namespace zipper::core::test
