// Finding damage in a key's versions, and its cure.
#include <gtest/gtest.h>

#include <array>

#include "core/repair.h"
#include "support/dice.h"
#include "support/notation.h"

namespace zipper::core::test {
namespace {

std::string findings(const std::string& text) {
  const std::vector<Period> periods = parse_periods(text);
  return list(diagnose(periods), [&](const Finding& finding) {
    constexpr std::array kProblems{" duplicates ", " overlaps ", " is inverted"};
    return spell(periods[finding.version]) + kProblems.at(static_cast<std::size_t>(finding.problem)) +
           (finding.other == kNoVersion ? "" : spell(periods[finding.other])) +
           (finding.repaired.is_empty() ? ": rejected" : ": " + spell(finding.repaired));
  });
}

TEST(Diagnose, FindsNothingInNeighboursOrGaps) {
  EXPECT_EQ(findings(""), "");
  EXPECT_EQ(findings("1-2, 3-3, 6-"), "");
}

TEST(Diagnose, EndsAnOverlappingVersionWhereTheNextBegins) {
  EXPECT_EQ(findings("1-3, 3-"), "1-3 overlaps 3-: 1-2");
  EXPECT_EQ(findings("1-, 3-4"), "1- overlaps 3-4: 1-2");
}

TEST(Diagnose, ClosesTheEarlierOfTwoCurrentVersions) {
  EXPECT_EQ(findings("1-, 3-"), "1- duplicates 3-: 1-2");
  EXPECT_EQ(findings("1-, 3-4, 5-"), "1- duplicates 5-: 1-2");
}

TEST(Diagnose, KeepsTheLastOfVersionsThatStartTogether) {
  EXPECT_EQ(findings("2-3, 2-"), "2-3 overlaps 2-: rejected");
  EXPECT_EQ(findings("1-2, 2-3, 2-4"), "1-2 overlaps 2-4: 1-1, 2-3 overlaps 2-4: rejected");
  const Vector<Finding> twins = diagnose(parse_periods("2-, 2-"));
  ASSERT_EQ(twins.size(), 1U);
  EXPECT_EQ(twins.front().version, 0);
  EXPECT_EQ(twins.front().problem, Problem::kDuplicateCurrent);
}

TEST(Diagnose, RejectsEmptyAndInvertedVersionsAndLetsThemCutNoOther) {
  EXPECT_EQ(findings("1-, 3-2, 5-1"), "3-2 is inverted: rejected, 5-1 is inverted: rejected");
}

TEST(Diagnose, ReportsInOrderOfTime) {
  EXPECT_EQ(findings("1-9, 2-9, 3-9"), "1-9 overlaps 2-9: 1-1, 2-9 overlaps 3-9: 2-2");
}

std::vector<Period> random_periods(unsigned seed) {
  zipper::test::Dice dice(seed);
  std::vector<Period> periods(dice.below(6));
  for (Period& period : periods) period = {Time{dice.below(8)}, dice.one_in(4) ? kNever : Time{dice.below(10)}};
  std::ranges::sort(periods, {}, [](Period period) { return std::pair{period.start, period.end}; });
  return periods;
}

TEST(Diagnose, RepairsAnyDamageAndLosesNoStart) {
  for (unsigned seed = 0; seed < 2000; ++seed) {
    const std::vector<Period> damaged = random_periods(seed);
    std::vector<Period> repaired = damaged;
    for (const Finding& finding : diagnose(damaged)) repaired[finding.version] = finding.repaired;
    std::erase_if(repaired, [](Period period) { return period.is_empty(); });

    SCOPED_TRACE(list(damaged) + " became " + list(repaired));
    for (std::size_t index = 1; index < repaired.size(); ++index)
      ASSERT_LE(repaired[index - 1].end, repaired[index].start);
    for (const Period period : damaged) {
      ASSERT_TRUE(period.is_empty() || std::ranges::count(repaired, period.start, &Period::start) == 1);
    }
    ASSERT_TRUE(diagnose(repaired).empty());
  }
}

}  // namespace
}  // namespace zipper::core::test
