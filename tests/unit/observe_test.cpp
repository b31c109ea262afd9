// What observations do to a key's versions.
#include <gtest/gtest.h>

#include "support/stored_key.h"

namespace zipper::core::test {
namespace {

TEST(Observe, OpensAVersionForANewKey) { EXPECT_EQ(StoredKey().load("a 1").history(), "a 1-"); }

TEST(Observe, ClosesTheCurrentVersionWhenTheValueChanges) {
  EXPECT_EQ(StoredKey("a 1-").load("b 3").history(), "a 1-2, b 3-");
}

TEST(Observe, GivesAValueThatComesBackANewVersion) {
  EXPECT_EQ(StoredKey().load("a 1").load("b 2").load("a 3").history(), "a 1-1, b 2-2, a 3-");
}

TEST(Observe, LeavesAGapWhileTheKeyIsDeleted) {
  EXPECT_EQ(StoredKey("a 1-").load("gone 3").load("a 5").history(), "a 1-2, a 5-");
}

TEST(Observe, TakesManyChangesInOneLoad) {
  EXPECT_EQ(StoredKey().load("a 1, b 2, b 3, gone 4, c 6").history(), "a 1-1, b 2-3, c 6-");
}

TEST(Observe, WritesNothingForAnUnchangedValue) { EXPECT_EQ(StoredKey("a 1-").load("a 3").edits(), 0U); }

TEST(Observe, LeavesAdoptedEqualNeighboursApart) {
  EXPECT_EQ(StoredKey("a 1-2, a 3-").load("a 2, a 3, b 5").history(), "a 1-2, a 3-4, b 5-");
}

TEST(SameDay, ARerunWritesNothing) {
  EXPECT_EQ(StoredKey().load("a 1, b 2, gone 4").load("a 1, b 2, gone 4").edits(), 0U);
}

TEST(SameDay, ASecondChangeReplacesTheFirst) {
  EXPECT_EQ(StoredKey("a 1-").load("b 2").load("c 2").history(), "a 1-1, c 2-");
}

TEST(SameDay, ChangingBackReopensThePreviousVersion) {
  EXPECT_EQ(StoredKey("a 1-").load("b 2").load("a 2").history(), "a 1-");
  EXPECT_EQ(StoredKey("a 1-").load("gone 2").load("a 2").history(), "a 1-");
}

TEST(SameDay, ADeleteLeavesNoEmptyVersion) { EXPECT_EQ(StoredKey().load("a 1").load("gone 1").history(), ""); }

TEST(Snapshot, ClosesAKeyThatItLacks) { EXPECT_EQ(StoredKey("a 1-").load("", {3}).history(), "a 1-2"); }

TEST(Snapshot, WritesNothingForAKeyThatStaysAbsent) {
  StoredKey key;
  key.load("a 1", {1}).load("", {2});
  EXPECT_EQ(key.load("", {3}).edits(), 0U);
  EXPECT_EQ(key.load("a 4", {4}).history(), "a 1-1, a 4-");
}

TEST(Snapshot, EachDateOfOneLoadIsComplete) {
  EXPECT_EQ(StoredKey().load("a 2, a 3, a 6", {1, 2, 3, 4, 5, 6, 7}).history(), "a 2-3, a 6-6");
}

TEST(Snapshot, CostsNothingForTheDatesOnWhichAKeyStaysAbsent) {
  std::vector<int> days;
  for (int day = 2; day < 1000; ++day) days.push_back(day);
  EXPECT_LE(StoredKey("a 1-").load("", days).evidence_lookups(), 1);
}

TEST(Late, AValueHoldsUntilTheNextVersion) { EXPECT_EQ(StoredKey().load("c 3").load("a 1").history(), "a 1-2, c 3-"); }

TEST(Late, AValueHoldsUntilTheNextDelete) { EXPECT_EQ(StoredKey("a 1-4").load("b 3").history(), "a 1-2, b 3-4"); }

TEST(Late, AValueHoldsUntilTheNextUnchangedRow) {
  EXPECT_EQ(StoredKey().load("a 1").load("a 3").load("b 2").history(), "a 1-1, b 2-2, a 3-");
}

TEST(Late, AValueHoldsUntilTheDeleteOfAnAbsentKey) {
  EXPECT_EQ(StoredKey().load("gone 5").load("a 3").history(), "a 3-4");
}

TEST(Late, AValueHoldsUntilTheNextSnapshot) {
  EXPECT_EQ(StoredKey().load("a 1", {1}).load("a 3", {3}).load("b 2", {2}).history(), "a 1-1, b 2-2, a 3-");
  EXPECT_EQ(StoredKey().load("", {3}).load("a 1").history(), "a 1-2");
}

TEST(Late, ADeleteHoldsUntilTheKeyWasSeenAgain) {
  EXPECT_EQ(StoredKey().load("b 2").load("b 4").load("gone 3").history(), "b 2-2, b 4-");
  EXPECT_EQ(StoredKey().load("x 1", {1}).load("x 3", {3}).load("", {2}).history(), "x 1-1, x 3-");
}

TEST(Late, EqualNeighboursJoinAndCanBePartedAgain) {
  StoredKey key;
  EXPECT_EQ(key.load("b 4").load("b 1").history(), "b 1-");
  EXPECT_EQ(key.load("a 2").history(), "b 1-1, a 2-3, b 4-");
}

TEST(Sighting, IsKeptForWhatTheVersionsDoNotShow) {
  EXPECT_EQ(StoredKey("a 1-").load("a 3").sightings(), "3");
  EXPECT_EQ(StoredKey().load("gone 3").sightings(), "3");
  EXPECT_EQ(StoredKey("a 3-").load("a 1").sightings(), "3");
}

TEST(Sighting, IsNotNeededAtABoundary) { EXPECT_EQ(StoredKey().load("a 1, b 2, gone 3").load("b 2").sightings(), ""); }

TEST(Sighting, IsNotNeededAtASnapshot) { EXPECT_EQ(StoredKey("a 1-").load("a 3", {3}).sightings(), ""); }

TEST(Sighting, IsLeftByAnUndatedRowThatChangesNothing) {
  EXPECT_EQ(StoredKey("a 1-").write_undated("a", 3).load("b 2").history(), "a 1-1, b 2-2, a 3-");
  EXPECT_EQ(StoredKey("a 1-").write_undated("a", 3).write_undated("a", 3).sightings(), "3");
}

TEST(Sighting, IsNotLookedUpForAnUnchangedRow) { EXPECT_EQ(StoredKey("a 1-").load("a 3").evidence_lookups(), 0); }

TEST(Outcomes, AreThoseOfLoadingDayByDay) {
  EXPECT_EQ(StoredKey().load("a 1, a 2, b 3, gone 4, gone 5").outcomes(),
            "inserted 1, unchanged 2, updated 3, deleted 4, still absent 5");
}

TEST(Outcomes, CompareWithTheVersionInForceOnTheirDay) {
  EXPECT_EQ(StoredKey("a 1-2, b 3-").load("a 2").outcomes(), "unchanged 2");
  EXPECT_EQ(StoredKey("a 1-2, b 3-").load("b 2").outcomes(), "updated 2");
}

TEST(Outcomes, CountAKeyThatSnapshotsLackOnce) {
  EXPECT_EQ(StoredKey("a 1-").load("", {2, 3}).outcomes(), "deleted 2");
}

TEST(Identity, StaysWithTheVersionThatIsClosed) { EXPECT_EQ(StoredKey("a 1-").load("b 3").origins(), "a 1-, new"); }

TEST(Identity, StaysWithTheFirstPartOfAVersionThatIsSplit) {
  EXPECT_EQ(StoredKey("a 1-").load("b 2, a 3").origins(), "a 1-, new, new");
}

TEST(Identity, StaysWithAVersionWhoseStartMoves) {
  EXPECT_EQ(StoredKey("a 3-").load("a 1").origins(), "a 3-");
  EXPECT_EQ(StoredKey("a 1-").load("b 1, a 2").origins(), "new, a 1-");
}

TEST(Identity, KeepsTheStoredRowOfAVersionThatStartsEarlier) {
  StoredKey key;
  const std::vector<Version> stored = parse_versions("a 3-");
  EXPECT_EQ(observe(stored, parse_observations("a 1"), {}, key).runs.front().value, stored.front().value);
}

TEST(Identity, StaysWithAVersionWhoseValueIsReplaced) { EXPECT_EQ(StoredKey("a 1-").load("b 1").origins(), "a 1-"); }

TEST(Identity, StaysWithTheEarlierOfTwoVersionsThatJoin) {
  EXPECT_EQ(StoredKey("a 1-1, b 2-2, a 3-").load("a 2").origins(), "a 1-1");
}

}  // namespace
}  // namespace zipper::core::test
