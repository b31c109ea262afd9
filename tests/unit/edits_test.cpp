// The writes that lead from stored versions to new ones, and their order.
#include <gtest/gtest.h>

#include "support/stored_key.h"

namespace zipper::core::test {
namespace {

// `origins` has, for each new version, the index of the stored one that it continues.
std::string edits(const std::string& before, const std::string& after, const std::vector<int>& origins) {
  const std::vector<Version> stored = parse_versions(before);
  Vector<Run> runs;
  for (const Version& version : parse_versions(after)) {
    const int origin = origins.at(runs.size());
    const bool keeps_value = origin != kNoVersion && word_of(stored[origin].value) == word_of(version.value);
    runs.push_back({version.period, keeps_value ? stored[origin].value : version.value, origin});
  }
  const Vector<Edit> result = edits_between(stored, runs);
  EXPECT_EQ(list(apply_edits(stored, result)), after);
  return list(result, [](const Edit& edit) {
    const char* verb = edit.kind == Edit::Kind::kRemove ? "remove "
                       : edit.kind == Edit::Kind::kSet  ? "set "
                                                        : "insert ";
    return verb + spell(Version{edit.run.period, edit.run.value});
  });
}

TEST(Edits, LeaveUnchangedVersionsAlone) { EXPECT_EQ(edits("a 1-1, b 2-", "a 1-1, b 2-", {0, 1}), ""); }

TEST(Edits, CloseBeforeTheyInsert) {
  EXPECT_EQ(edits("a 1-", "a 1-2, b 3-", {0, kNoVersion}), "set a 1-2, insert b 3-");
}

TEST(Edits, RemoveBeforeTheyReopen) { EXPECT_EQ(edits("a 1-2, b 3-", "a 1-", {0}), "remove b 3-, set a 1-"); }

TEST(Edits, ShrinkBeforeTheyExtendInEitherDirection) {
  EXPECT_EQ(edits("a 1-2, b 3-", "a 1-4, b 5-", {0, 1}), "set b 5-, set a 1-4");
  EXPECT_EQ(edits("a 1-4, b 5-", "a 1-2, b 3-", {0, 1}), "set a 1-2, set b 3-");
}

TEST(Edits, MoveAVersionInTwoSteps) {
  EXPECT_EQ(edits("a 1-2, b 3-4", "a 2-3, b 4-5", {0, 1}), "set a 2-2, set b 4-4, set a 2-3, set b 4-5");
}

TEST(Edits, SetANewValueOnce) {
  EXPECT_EQ(edits("a 1-2", "b 1-2", {0}), "set b 1-2");
  EXPECT_EQ(edits("a 1-2", "b 1-1", {0}), "set b 1-1");
  EXPECT_EQ(edits("a 1-2", "b 1-", {0}), "set b 1-");
}

}  // namespace
}  // namespace zipper::core::test
