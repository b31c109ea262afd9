// What a key's inputs come to: which of them count, and what a row that leaves values out continues.
#include "core/resolve.h"

#include <gtest/gtest.h>

#include <cctype>

#include "core/gap.h"
#include "core/periods.h"
#include "support/notation.h"

namespace zipper::core::test {
namespace {

// A value is a letter for each column, in which "?" is kept, and then its rank if it has one: "a?7". A row with an
// "x" is rejected. As inputs, "gone" is a deletion and "skip" a row that could not be read.
class Key final : KeyState, RankFacts, Filler {
 public:
  explicit Key(const std::string& versions, const std::vector<int>& sightings = {})
      : versions_(parse_versions(versions)) {
    for (const int day : sightings) sightings_.push_back(Time{day});
  }

  // Each version ranks by its own value.
  Key& with_sequence() {
    for (const auto [period, value] : versions_) ranked_.push_back({period, rank_of(value)});
    ranking_.emplace(static_cast<RankFacts&>(*this));
    return *this;
  }

  std::string observes(const std::string& text, const std::vector<int>& snapshots = {}, Time key_list = kNever) {
    for (const Observation& each : parse_observations(text)) add_input(each.at, each.value, kDawn);
    run(snapshots, key_list);
    return list(result.observations,
                [](const Observation& each) { return word_of(each.value) + " " + spell(each.at); });
  }

  std::string replaces(const std::string& text, const std::vector<int>& snapshots = {}) {
    for (const auto [period, value] : parse_versions(text)) add_input(period.start, value, period.end);
    run(snapshots, kNever);
    return list(result.periods);
  }

  std::string new_ranks() {
    return list(ranking_->new_steps(),
                [&](RankStep step) { return std::to_string(number_of(step.rank)) + " at " + spell(step.at); });
  }

  Resolution result;

 private:
  void add_input(Time at, ValueId value, Time until) {
    Input::Kind kind = word_of(value).starts_with(kGone) ? Input::Kind::kDeletion : Input::Kind::kRow;
    if (word_of(value) == "skip") kind = Input::Kind::kSkipped;
    inputs_.push_back({at, value, kind, true, value != kAbsent, until});
  }

  void run(const std::vector<int>& snapshots, Time key_list) {
    for (const int day : snapshots) snapshots_.push_back(Time{day});
    resolve({inputs_, snapshots_, key_list}, *this, this, result);
  }

  static int number_of(RankId rank) {
    const std::string word = word_of(static_cast<ValueId>(rank));
    return std::isdigit(word.back()) != 0 ? word.back() - '0' : 0;
  }

  bool same(ValueId left, ValueId right) override { return word_of(left).substr(0, 2) == word_of(right).substr(0, 2); }
  Time evidence_after(Time time) override { return first_after(sightings_, time); }
  Version stretch_at(Time time) override { return core::stretch_at(versions_, time); }
  Ranking* ranking() override { return ranking_ ? &*ranking_ : nullptr; }
  RankId rank_of(ValueId value) override { return static_cast<RankId>(value); }

  int compare(RankId left, RankId right) override { return number_of(left) - number_of(right); }
  RankStep step_until(Time /*time*/) override { return {}; }
  std::span<const RankedVersion> versions() override { return ranked_; }
  RankId lowest() override { return rank_of(add_value("none")); }

  static ValueId kept_from(ValueId value, const std::string& earlier) {
    std::string word = word_of(value);
    for (const std::size_t column : {0, 1}) {
      if (word[column] == '?') word[column] = earlier[column];
    }
    return add_value(word);
  }
  ValueId fold(ValueId later, ValueId earlier) override { return kept_from(later, word_of(earlier)); }
  ValueId complete(const Input& /*input*/, ValueId value, ValueId before, Period /*period*/) override {
    const ValueId whole = kept_from(value, before == kAbsent ? "__" : word_of(before));
    return word_of(whole).find('x') == std::string::npos ? whole : kAbsent;
  }

  std::vector<Version> versions_;
  std::vector<Time> sightings_;
  std::vector<RankedVersion> ranked_;
  std::optional<Ranking> ranking_;
  std::vector<Input> inputs_;
  std::vector<Time> snapshots_;
};

TEST(Resolve, TheExampleOfTheHeader) {
  Key key("of5 1-");
  EXPECT_EQ(key.with_sequence().observes("rf4 1, b?6 2, ?p7 2, skip 3, l?8 4", {1, 2, 3, 4, 5}), "bp7 2, lp8 4");
  EXPECT_EQ(list(key.result.snapshots), "2, 4, 5");
  EXPECT_EQ(list(key.result.spared), "1, 3");
  EXPECT_EQ(list(key.result.outranked), "1");
}

TEST(Resolve, ARowContinuesTheStoredVersionAndThenTheLoadsOwnRows) {
  EXPECT_EQ(Key("aa 1-").observes("b? 2, ?c 3"), "ba 2, bc 3");
  EXPECT_EQ(Key("aa 1-1").observes("b? 3"), "b_ 3");
}

TEST(Resolve, ARowAfterADeletionContinuesNothing) {
  EXPECT_EQ(Key("aa 1-").observes("gone 2, c? 3"), "gone 2, c_ 3");
  EXPECT_EQ(Key("aa 1-").observes("bb 2, gone 2, c? 2"), "c_ 2");
}

TEST(Resolve, AnEarlierSnapshotOfTheLoadThatLackedTheKeyIsADeletion) {
  EXPECT_EQ(Key("aa 1-").observes("c? 3", {2, 3}), "c_ 3");
  EXPECT_EQ(Key("aa 1-").observes("bb 2, c? 4", {2, 3, 4}), "bb 2, c_ 4");
}

TEST(Resolve, WhatAnEarlierLoadSawInBetweenComesFirst) {
  EXPECT_EQ(Key("aa 1-", {3}).observes("bb 2, c? 4"), "bb 2, ca 4");
  EXPECT_EQ(Key("aa 1-", {3}).observes("c? 4", {2, 4}), "ca 4");
  EXPECT_EQ(Key("aa 1-2").observes("bb 2, c? 4"), "bb 2, c_ 4");
}

TEST(Resolve, TheRowsOfOneTimeAreFoldedIntoTheHighest) { EXPECT_EQ(Key("aa 1-").observes("bb 2, ?c 2, ?? 2"), "bc 2"); }

TEST(Resolve, ALowerRowStandsInForARejectedOne) { EXPECT_EQ(Key("aa 1-").observes("b? 2, xx 2"), "ba 2"); }

TEST(Resolve, ARejectedRowOfASnapshotLeavesItsKeyAsItWas) {
  Key key("aa 1-");
  EXPECT_EQ(key.observes("bb 2, xx 3, c? 4", {2, 3, 4}), "bb 2, cb 4");
  EXPECT_EQ(list(key.result.snapshots), "2, 4");
}

TEST(Resolve, ARowThatLosesLendsNoValue) { EXPECT_EQ(Key("aa5 1-").with_sequence().observes("bb4 1, c?6 1"), "ca6 1"); }

TEST(Resolve, ARankCountsOnlyAgainstAnObservationOfItsOwnTime) {
  EXPECT_EQ(Key("aa5 1-", {3}).with_sequence().observes("bb4 2, cc4 3"), "bb4 2");
}

TEST(Resolve, AKeyListClosesAKeyThatItLacks) {
  EXPECT_EQ(Key("aa 1-").observes("", {}, Time{5}), "gone 5");
  EXPECT_EQ(Key("aa 1-2").observes("", {}, Time{5}), "");
  EXPECT_EQ(Key("aa 1-").observes("skip 2", {}, Time{5}), "");
}

TEST(Resolve, APeriodKeepsValuesFromEachVersionThatItCovers) {
  EXPECT_EQ(Key("aa 1-2, bb 3-4, cb 5-6").replaces("d? 2-8"), "da 2-2, db 3-6, d_ 7-8");
}

TEST(Resolve, APeriodReplacesOnlyWhatDoesNotOutrankIt) {
  Key key("of5 1-3, op9 4-6");
  EXPECT_EQ(key.with_sequence().replaces("b?7 2-8"), "bf7 2-3, b_7 7-8");
  EXPECT_EQ(key.new_ranks(), "5 at 1, 7 at 2, 9 at 4, 7 at 7");
}

TEST(Resolve, TheRankOfADeletedPeriodEndsWithIt) {
  Key key("");
  EXPECT_EQ(key.with_sequence().replaces("gone7 2-3"), "gone 2-3");
  EXPECT_EQ(key.new_ranks(), "7 at 2, 0 at 4");
}

TEST(Resolve, APeriodThatIsRejectedInOnePartIsRejectedInAll) { EXPECT_EQ(Key("aa 1-2, ax 3-").replaces("b? 1-5"), ""); }

TEST(Resolve, ASnapshotOutsideAKeysPeriodsClosesItUntilItsNextObservation) {
  EXPECT_EQ(Key("aa 1-", {8}).replaces("bb 3-4", {2, 3, 4, 6, 9}), "gone 2-2, bb 3-4, gone 5-7, gone 9-");
  EXPECT_EQ(Key("aa 1-").replaces("bb 3-4", {3, 7}), "bb 3-4, gone 7-");
  EXPECT_EQ(Key("aa 1-").replaces("xx 3-4", {2, 3}), "");
}

TEST(OriginOf, AContinuedRowKeepsAllButWhatDescribesItsVersion) {
  for (const Gap gap : {Gap::kKept, Gap::kLacking, Gap::kLackingOverwritten}) {
    EXPECT_EQ(origin_of(gap, true, true), Origin::kBefore);
  }
  EXPECT_EQ(origin_of(Gap::kLackingRenewed, true, false), Origin::kBefore);
  EXPECT_EQ(origin_of(Gap::kLackingRenewed, true, true), Origin::kDefault);
}

TEST(OriginOf, ANewRowTakesDefaultsOnlyForWhatItLacks) {
  EXPECT_EQ(origin_of(Gap::kKept, false, true), Origin::kNull);
  EXPECT_EQ(origin_of(Gap::kLacking, false, true), Origin::kDefault);
  EXPECT_EQ(origin_of(Gap::kLackingRenewed, false, true), Origin::kDefault);
  EXPECT_EQ(origin_of(Gap::kLackingOverwritten, false, true), Origin::kPast);
}

}  // namespace
}  // namespace zipper::core::test
