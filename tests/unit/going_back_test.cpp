// Rollback and retraction.
#include <gtest/gtest.h>

#include "support/stored_key.h"

namespace zipper::core::test {
namespace {

TEST(RollBack, RemovesLaterVersionsAndReopensTheOneInForce) {
  EXPECT_EQ(StoredKey("a 1-1, b 2-3, c 4-4, d 5-").roll_back_to(3).history(), "a 1-1, b 2-");
}

TEST(RollBack, KeepsTheDayItself) { EXPECT_EQ(StoredKey("a 1-1, b 2-").roll_back_to(2).edits(), 0U); }

TEST(RollBack, UndoesALaterDelete) { EXPECT_EQ(StoredKey("a 1-3").roll_back_to(3).history(), "a 1-"); }

TEST(RollBack, KeepsADeleteOfTheDayItself) { EXPECT_EQ(StoredKey("a 1-3, b 6-").roll_back_to(4).history(), "a 1-3"); }

TEST(RollBack, RemovesAKeyThatCameLater) { EXPECT_EQ(StoredKey("a 3-").roll_back_to(2).history(), ""); }

TEST(RollBack, ReopensTheVersionItself) { EXPECT_EQ(StoredKey("a 1-2, b 3-").roll_back_to(2).origins(), "a 1-2"); }

TEST(Retract, LetsThePreviousValueLastUntilTheNextChange) {
  EXPECT_EQ(StoredKey("a 1-1, b 2-3, c 4-").retract(2).history(), "a 1-3, c 4-");
}

TEST(Retract, StartsTheValueWhereItWasNextSeen) {
  EXPECT_EQ(StoredKey().load("a 1, b 2, b 4").retract(2).history(), "a 1-3, b 4-");
  EXPECT_EQ(StoredKey().load("a 1, b 2, b 4", {1, 2, 4}).retract(2).history(), "a 1-3, b 4-");
}

TEST(Retract, UndoesADelete) { EXPECT_EQ(StoredKey("a 1-2").retract(3).history(), "a 1-"); }

TEST(Retract, MovesADeleteToTheNextSnapshotThatLackedTheKey) {
  EXPECT_EQ(StoredKey().load("a 1", {1, 2, 5}).retract(2).history(), "a 1-4");
}

TEST(Retract, RemovesAKeyThatWasSeenOnlyThen) { EXPECT_EQ(StoredKey("a 2-").retract(2).history(), ""); }

TEST(Retract, JoinsEqualNeighboursAndRemembersTheLaterOne) {
  StoredKey key("a 1-1, b 2-3, a 4-");
  EXPECT_EQ(key.retract(2).history(), "a 1-");
  EXPECT_EQ(key.sightings(), "4");
}

TEST(Retract, JoinsNeighboursThatWereEqualAlready) {
  EXPECT_EQ(StoredKey("a 1-1, a 2-3, a 4-").retract(4).history(), "a 1-1, a 2-");
}

TEST(Retract, WritesNothingForADayThatChangedNothing) {
  EXPECT_EQ(StoredKey().load("a 1, a 2").retract(2).edits(), 0U);
}

}  // namespace
}  // namespace zipper::core::test
